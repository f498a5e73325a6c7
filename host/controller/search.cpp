#include "controller/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/rules/names.hpp"
#include "core/text.hpp"
#include "core/with_context.hpp"
#include "formats/in_memory.hpp"
#include "podfit/limits.hpp"
#include "requests/failure.hpp"
#include "requests/json_options.hpp"
#include "requests/option_table.hpp"

namespace podfit::detail::controller {
namespace {

CallOptions options_of(const Question& question, const SearchSettings& settings) {
  constexpr int kMostStarts = 4096;  // No deadline cuts a round short.
  const formats::JsonDocument document(question.options, kOptionsAnnotation);
  CallOptions options = requests::read_call_options(document.root());
  if (options.search.starts > kMostStarts)
    document.root().at("starts").fail(fmt::format("must be at most {}", kMostStarts));
  CallOptions merged = settings.defaults;
  for (const requests::OptionRow& row : requests::search_rows(merged)) {
    if (const auto value = document.root().find(row.key)) row.value.read(requests::Field(*value));
  }
  merged.search.rules = std::move(options.search.rules);
  options.search = std::move(merged.search);
  options.objective = merged.objective;
  if (question.is_trial) {
    options.search = {
        .policy = options.search.policy, .effort = Effort::kFast, .rules = options.search.rules};
  }
  if (!question.seats.empty()) options.search.policy = Policy::kSearch;
  if (question.is_trial || !question.seats.empty()) options.objective = Objective::kBytes;
  options.search.deadline =
      std::chrono::steady_clock::now() +
      std::chrono::duration_cast<std::chrono::nanoseconds>(Seconds(settings.seconds));
  return options;
}

JobSpec spec_of(const Question& question, const Survey& survey) {
  JobSpec spec = formats::read_job_spec(formats::JsonDocument(question.job, kJobAnnotation).root());
  if (spec.roles) throw InputError("the job has roles, but a Job's pods all run one program");
  if (question.devices_per_pod == 0)
    throw InputError("the pods must request devices, as " + quote(survey.resource));
  spec.assume_ranks_per_node(question.devices_per_pod);
  const int size = spec.ranks_per_node();
  const int ranks = std::visit([](const auto& job) { return job.ranks; }, spec.job);
  if (const int tasks = (ranks - 1) / size + 1; tasks != question.tasks) {
    throw InputError(
        fmt::format("completions and parallelism are {}, but {} at {} to a pod make {}",
                    question.tasks, counted(ranks, "rank"), size, counted(tasks, "task")));
  }
  if (std::min(size, ranks) > question.devices_per_pod) {
    throw InputError(fmt::format("ranks_per_node is {}, but a pod requests only {} of {}", size,
                                 question.devices_per_pod, quote(survey.resource)));
  }
  return spec;
}

/// Each node offers the ranks of as many tasks as it takes pods. The rule `nodes` is applied here,
/// since to the search it would mean that those nodes are the job's own, busy or not.
std::vector<Pod> offered_pods(const Cluster& cluster, const Slots& slots, int task_size,
                              Rules& rules) {
  const std::set<std::string> allowed(rules.nodes.begin(), rules.nodes.end());
  rules.nodes.clear();
  std::vector<Pod> pods = cluster.pods();
  auto slot = slots.begin();
  for (Pod& pod : pods) {
    for (Node& node : pod.nodes) {
      const int tasks = std::min(*slot++, node.devices / task_size);
      node.free = allowed.empty() || allowed.contains(node.name) ? tasks * task_size : 0;
      node.free_ids.clear();
    }
  }
  return pods;
}

/// A repair moves all tasks of a failed node and no others, while here each task stays or goes on
/// its own. So one that must leave a node which is still of use starts from a failed stand-in.
class RepairScene {
 public:
  RepairScene(std::vector<Pod> pods, const std::vector<Seat>& seats, int task_size)
      : pods_(std::move(pods)) {
    for (int pod = 0; pod < std::ssize(pods_); ++pod) {
      for (int node = 0; node < std::ssize(pods_[pod].nodes); ++node)
        ids_.emplace(pods_[pod].nodes[node].name, NodeId{pod, node});
    }
    const auto known = std::ranges::find_if(
        seats, [&](const Seat& seat) { return seat.stays && ids_.contains(seat.node); });
    if (known != seats.end()) anchor_ = ids_.at(known->node);
    for (const Seat& seat : seats) names_.push_back(seat.node);
    for (std::size_t task = 0; task < seats.size(); ++task) {
      if (seats[task].stays) keep(task, task_size);
    }
    for (std::size_t task = 0; task < seats.size(); ++task) {
      if (!seats[task].stays) displace(task, task_size);
    }
  }

  [[nodiscard]] Call call(const std::vector<Tier>& tiers, const SharedJob& job,
                          CallOptions options) const {
    const Cluster cluster(tiers, pods_);
    StoredPlacement stored{.placement = {job.spec().ranks_per_node()},
                           .remembered = {std::exchange(options.search.rules, {})}};
    for (const std::string& name : names_)
      stored.placement.nodes.push_back(cluster.find_node(name).value());
    return repair_call(cluster, job, std::move(stored), failed_, 0, std::move(options));
  }

 private:
  Node& at(NodeId id) { return pods_[id.pod].nodes[id.node]; }

  void add_stand_in(const std::string& name, NodeId beside, int devices) {
    ids_.emplace(name, NodeId{beside.pod, static_cast<int>(pods_[beside.pod].nodes.size())});
    pods_[beside.pod].nodes.push_back(
        {.name = name, .devices = devices, .traits = at(anchor_).traits});
  }

  void keep(std::size_t task, int task_size) {
    std::string& name = names_[task];
    if (name.empty()) name = fmt::format("index/{}", task);
    if (!ids_.contains(name)) add_stand_in(name, anchor_, task_size);
    Node& node = at(ids_.at(name));
    const int room = node.free + task_size;  // With no device to spare, a repair can add none.
    node = {.name = name, .devices = room, .free = room, .traits = node.traits};
  }

  void displace(std::size_t task, int task_size) {
    std::string& name = names_[task];
    const auto found = ids_.find(name);
    const bool is_near =
        found != ids_.end() && pods_[found->second.pod].fabric == pods_[anchor_.pod].fabric;
    if (!is_near || at(found->second).free > 0 || std::ranges::count(failed_, name) > 0) {
      // A deleted node keeps its name, so that a pin to it is dropped.
      if (name.empty() || found != ids_.end()) name = fmt::format("index/{}", task);
      add_stand_in(name, is_near ? found->second : anchor_, task_size);
    }
    failed_.push_back(name);
  }

  std::vector<Pod> pods_;
  std::unordered_map<std::string, NodeId> ids_;
  NodeId anchor_;  // a node that the job stays on
  std::vector<std::string> names_;
  std::vector<std::string> failed_;
};

/// Of the nodes that have room, how many the rule `nodes` leaves out.
int ruled_out_by(const Rules& rules, const Cluster& cluster, const Slots& slots) {
  if (rules.nodes.empty()) return 0;
  const std::set<std::string> allowed(rules.nodes.begin(), rules.nodes.end());
  int count = 0;
  auto slot = slots.begin();
  for (const Pod& pod : cluster.pods()) {
    for (const Node& node : pod.nodes) count += *slot++ > 0 && !allowed.contains(node.name) ? 1 : 0;
  }
  return count;
}

/// Why there is no fit, with only such advice as a Job's owner can follow.
std::string refusal_text(const NoFitError& error, int ruled_out) {
  constexpr std::string_view kMoveAdvice = "; --max-moves lets more move";
  std::string text = error.what();
  if (const std::size_t at = text.find(kMoveAdvice); at != std::string::npos)
    text.erase(at, kMoveAdvice.size());
  text = requests::in_keys(text);
  if (ruled_out > 0) text += "; the rule 'nodes' rules out " + counted(ruled_out, "node");
  if (ruled_out > 0 || dynamic_cast<const RuleError*>(&error) != nullptr)
    text += fmt::format("; the rule is in {}, and can be changed there", kOptionsAnnotation);
  return text;
}

Call call_of(const Survey& survey, const Question& question, const SharedJob& job,
             CallOptions options) {
  if (!question.has_begun && !options.search.rules.nodes.empty()) {
    const NodeIndex index(survey.cluster);
    for (const std::string& name : options.search.rules.nodes)
      with_context("--nodes", [&] { return index.at(name); });
  }
  const int task_size = job.spec().ranks_per_node();
  std::vector<Pod> pods =
      offered_pods(survey.cluster, question.slots, task_size, options.search.rules);
  const std::vector<Tier>& tiers = survey.cluster.tiers();
  if (question.seats.empty())
    return place_call(std::make_shared<Cluster>(tiers, std::move(pods)), job, std::move(options));
  return RepairScene(std::move(pods), question.seats, task_size)
      .call(tiers, job, std::move(options));
}

}  // namespace

Verdict answer(const Survey& survey, const Question& question, const SearchSettings& settings) {
  using enum Verdict::Kind;
  int ruled_out = 0;
  try {
    const SharedJob job(spec_of(question, survey));
    CallOptions options = options_of(question, settings);
    ruled_out = ruled_out_by(options.search.rules, survey.cluster, question.slots);
    Call call = call_of(survey, question, job, std::move(options));
    // The search has its own copy. With this one, a refusal would advise `--forget`.
    Rules remembered = std::exchange(call.jobs.front().remembered.rules, {});
    Solver solver(settings.threads);
    const Reply reply = run(solver, call);
    call.jobs.front().remembered.rules = std::move(remembered);
    return {kPlaced, question.is_trial ? "" : to_json(call, reply)};
  } catch (const NoFitError& error) {
    return {kNoFit, refusal_text(error, ruled_out)};
  } catch (const std::exception&) {
    const auto [kind, message] = requests::classify(std::current_exception());
    return {kind == requests::FailureKind::kInput ? kInvalid : kTooCostly,
            requests::in_keys(message)};
  }
}

}  // namespace podfit::detail::controller
