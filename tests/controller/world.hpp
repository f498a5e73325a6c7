#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "controller/planner.hpp"

namespace podfit::detail::controller {

inline constexpr std::string_view kGpu = "nvidia.com/gpu";

/// A cluster in memory, on which a planner's decisions are carried out. Nodes are n0 and up.
class World {
 public:
  World(int leaves, int nodes_each) {
    for (int number = 0; number < leaves * nodes_each; ++number) {
      const std::string text = fmt::format(
          R"({{"metadata": {{"name": "n{0}", "uid": "n{0}",
                            "labels": {{"network.topology.nvidia.com/leaf": "leaf{1}"}}}},
              "status": {{"allocatable": {{"nvidia.com/gpu": "8", "cpu": "64", "pods": "110"}},
                         "conditions": [{{"type": "Ready", "status": "True"}}]}}}})",
          number, number / nodes_each);
      put(state.nodes, read_node_object(formats::JsonDocument(text, "node").root()));
    }
  }

  void add_job(const std::string& name, int tasks, int devices = 8,
               const std::string& options = "{}") {
    const JobObject job{
        .meta = {.name = name, .uid = name, .created = now},
        .pod_template = {.requests = {{std::string(kGpu), devices * kWholeUnit}},
                         .gates = {std::string(kGate)}},
        .job = fmt::format(
            R"({{"ranks": {0}, "traffic": [{{"name": "dp", "pattern": "ring", "size": {0}, "stride": 1, "bytes": 9}}]}})",
            tasks * devices),
        .options = options,
        .is_indexed = true,
        .completions = tasks,
        .parallelism = tasks};
    put(state.jobs, job);
    for (int index = 0; index < tasks; ++index) replace_pod(name, index);
  }

  void replace_pod(const std::string& job, int index) {
    state.pods[key(job, index)] = std::make_shared<PodObject>(PodObject{
        .meta = {.name = key(job, index), .uid = std::to_string(++pods_made_), .created = now},
        .spec = state.jobs.at(job)->pod_template,
        .job_uid = job,
        .index = index});
  }

  void occupy(const std::string& node, int devices) {
    put(state.pods, PodObject{.meta = {.uid = "tenant-" + node},
                              .spec = {.requests = {{std::string(kGpu), devices * kWholeUnit}}},
                              .node = node});
  }

  template <typename Object>
  static void edit(Objects<Object>& objects, const std::string& name, const auto& change) {
    Object copy = *objects.at(name);
    change(copy);
    objects[name] = std::make_shared<Object>(std::move(copy));
  }

  /// It is killed after `most_releases`.
  void pass(int most_releases = 1000) {
    const Snapshot before = state;
    planner_.plan(before, {now, now}, [&](const Decision& decision) {
      const std::string& job = decision.job->meta.name;
      if (decision.record) {
        edit(state.jobs, job, [&](JobObject& own) {
          own.placement = decision.record->empty() ? std::nullopt : decision.record;
        });
      }
      if (decision.event) events[job] = decision.event->reason + ": " + decision.event->message;
      for (const Release& release : decision.releases) {
        if (most_releases-- <= 0) return;
        edit(state.pods, release.pod->meta.name, [&](PodObject& pod) {
          pod.spec.gates.clear();
          pod.spec.constraints.terms = {
              {{}, {{std::string(kNodeNameField), "In", {release.node}}}}};
        });
      }
      for (const PodObject* pod : decision.deletions) state.pods.erase(pod->meta.name);
    });
  }

  /// Empty for a pod that is gated or gone.
  [[nodiscard]] std::vector<std::string> nodes(const std::string& job) const {
    std::vector<std::string> names(state.jobs.at(job)->completions);
    for (const auto& [name, pod] : state.pods) {
      if (pod->job_uid == job) names[pod->index] = pod->destination();
    }
    return names;
  }

  static std::string key(const std::string& job, int index) {
    return fmt::format("{}-{}", job, index);
  }

  Snapshot state;
  Seconds now{};
  std::map<std::string, std::string> events;  ///< the last of each Job
  int searches = 0;

 private:
  template <typename Object>
  static void put(Objects<Object>& objects, const Object& object) {
    objects[object.meta.uid] = std::make_shared<Object>(object);
  }

  int pods_made_ = 0;
  Planner planner_{{}, [this](const Survey& survey, const Question& question) {
                     ++searches;
                     return answer(survey, question, {.threads = 1, .seconds = 60});
                   }};
};

}  // namespace podfit::detail::controller
