#include "controller/writer.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <future>

#include "controller/clock.hpp"
#include "core/digest.hpp"
#include "core/text.hpp"

namespace podfit::detail::controller {
namespace {

using nlohmann::json;

constexpr std::size_t kConnections = 8;
constexpr Seconds kRestAfterRefusal{2};
constexpr std::size_t kEventBytes = 1000;

std::string path_of(std::string_view group, std::string_view kind, const Metadata& meta) {
  return fmt::format("{}/namespaces/{}/{}/{}", group, url_escaped(meta.space), kind,
                     url_escaped(meta.name));
}

std::string title_of(const JobObject& job) {
  return printable(job.meta.space + "/" + job.meta.name);
}

json json_of(const std::vector<Requirement>& requirements) {
  json list = json::array();
  for (const auto& [key, relation, values] : requirements)
    list.push_back({{"key", key}, {"operator", relation}, {"values", values}});
  return list;
}

json event_json(const JobObject& job, const Event& event) {
  const std::string now = timestamp();
  return {{"metadata", {{"name", job.meta.name + "." + event.identity}}},
          {"involvedObject",
           {{"apiVersion", "batch/v1"},
            {"kind", "Job"},
            {"namespace", job.meta.space},
            {"name", job.meta.name},
            {"uid", job.meta.uid}}},
          {"reason", event.reason},
          {"message", printable(event.message.substr(0, kEventBytes))},
          {"type", event.reason == "InvalidJob" ? "Warning" : "Normal"},
          {"source", {{"component", "podfit"}}},
          {"firstTimestamp", now},
          {"lastTimestamp", now},
          {"count", 1}};
}

}  // namespace

std::string release_patch(const Release& release) {
  std::vector<AffinityTerm> terms = release.pod->spec.constraints.terms;
  const Requirement pin{std::string(kNodeNameField), "In", {release.node}};
  for (AffinityTerm& term : terms) {
    if (!term.is_empty()) term.fields.push_back(pin);
  }
  if (terms.empty()) terms.push_back({.fields = {pin}});
  json patch = {{"metadata", {{"resourceVersion", release.pod->meta.version}}},
                {"spec", {{"schedulingGates", nullptr}}}};
  json& required =
      patch["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
  for (const auto& [labels, fields] : terms) {
    required["nodeSelectorTerms"].push_back(
        {{"matchExpressions", json_of(labels)}, {"matchFields", json_of(fields)}});
  }
  return patch.dump();
}

Writer::Writer(const Credentials& credentials, const std::function<bool()>& may_write, Cache& cache,
               Log& log)
    : cache_(cache), log_(log) {
  while (connections_.size() < kConnections) connections_.emplace_back(credentials, may_write);
}

void Writer::forget_all_but(const Objects<JobObject>& jobs) {
  std::erase_if(histories_, [&](const auto& entry) { return !jobs.contains(entry.first); });
}

void Writer::carry_out(const Decision& decision) {
  const JobObject& job = *decision.job;
  if (steady_now() < histories_[job.meta.uid].rests_until) return;
  if (decision.record && !write_placement(job, *decision.record)) return;
  if (decision.event) report(job, *decision.event);
  release(job, decision.releases);
  for (const PodObject* pod : decision.deletions) remove(job, *pod);
}

bool Writer::was_taken(const JobObject& job, const Response& response, std::string_view action) {
  constexpr long kGatewayTimeout = 504;  // The server may yet do it.
  if (response.status == kGatewayTimeout) response.require_ok(action);
  if (response.is_ok() || response.is_outdated()) return response.is_ok();
  const std::string cause = fmt::format("cannot {}: {}", action, response.cause());
  log_.complain(fmt::format("{}: {}", title_of(job), cause));
  static_cast<void>(post(job, {"Waiting", cause, digest(job.meta.uid + std::string(action))}));
  histories_[job.meta.uid].rests_until = steady_now() + kRestAfterRefusal;
  return false;
}

bool Writer::write_placement(const JobObject& job, const std::string& record) {
  json patch = {{"metadata", {{"resourceVersion", job.meta.version}}}};
  patch["metadata"]["annotations"][std::string(kPlacementAnnotation)] =
      record.empty() ? json() : json(record);
  const Response response =
      connections_.front().send("PATCH", path_of("/apis/batch/v1", "jobs", job.meta), patch.dump());
  if (!was_taken(job, response, "record the placement")) return false;
  cache_.note_job(response.body);
  return true;
}

/// An event is named by its identity, so the server refuses one that was made before.
Response Writer::post(const JobObject& job, const Event& event) {
  const std::string path = fmt::format("/api/v1/namespaces/{}/events", url_escaped(job.meta.space));
  return connections_.front().send("POST", path, event_json(job, event).dump());
}

void Writer::report(const JobObject& job, const Event& event) {
  const std::string previous = std::exchange(histories_[job.meta.uid].last_event, event.identity);
  if (previous == event.identity) return;
  Response response = post(job, event);
  if (response.status == Response::kConflict && !previous.empty())  // The situation has returned.
    response = post(job, {event.reason, event.message, digest(event.identity + timestamp())});
  log_.say(fmt::format("{}: {}: {}", title_of(job), event.reason, printable(event.message)));
  if (!response.is_ok() && !response.is_outdated())
    log_.complain(fmt::format("{}: cannot create an event: {}", title_of(job), response.cause()));
}

void Writer::release(const JobObject& job, const std::vector<Release>& releases) {
  std::vector<Response> responses(releases.size());
  std::vector<std::future<void>> lanes;
  for (std::size_t lane = 0; lane < std::min(kConnections, releases.size()); ++lane) {
    lanes.push_back(std::async(std::launch::async, [&, lane] {
      for (std::size_t at = lane; at < releases.size(); at += kConnections) {
        responses[at] =
            connections_[lane].send("PATCH", path_of("/api/v1", "pods", releases[at].pod->meta),
                                    release_patch(releases[at]));
        if (responses[at].is_ok()) cache_.note_pod(std::exchange(responses[at].body, {}));
      }
    }));
  }
  for (std::future<void>& lane : lanes) lane.get();
  const auto refusal = std::ranges::find_if(responses, [](const Response& response) {
    return !response.is_ok() && !response.is_outdated();
  });
  if (refusal != responses.end()) was_taken(job, *refusal, "release a pod");
}

void Writer::remove(const JobObject& job, const PodObject& pod) {
  const json options = {
      {"preconditions", {{"uid", pod.meta.uid}, {"resourceVersion", pod.meta.version}}}};
  const Response response =
      connections_.front().send("DELETE", path_of("/api/v1", "pods", pod.meta), options.dump());
  if (!was_taken(job, response, "delete a pod")) return;
  log_.say(fmt::format("{}: deleted the pod {}, which was not bound to {} in time", title_of(job),
                       quote(pod.meta.name), quote(pod.destination())));
}

}  // namespace podfit::detail::controller
