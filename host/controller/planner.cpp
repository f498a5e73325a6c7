#include "controller/planner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "core/digest.hpp"
#include "core/sequences.hpp"
#include "core/text.hpp"
#include "core/with_context.hpp"
#include "formats/hostlist.hpp"
#include "podfit/limits.hpp"

namespace podfit::detail::controller {
namespace {

/// Kubernetes takes a moment to make a Job's pods, which is no news.
constexpr Seconds kPatienceForPods{5};
/// A search may have been slow because the machine was.
constexpr Seconds kRestAfterCostlySearch{600};

/// `cause` tells events apart, while `detail` may change from pass to pass.
Decision with_event(const Gang& gang, std::string_view reason, const std::string& cause,
                    std::string_view detail = {}) {
  const std::string identity =
      digest(fmt::format("{} {} {} {}", gang.job->meta.uid, gang.job->generation, reason, cause));
  return {.job = gang.job,
          .event = Event{std::string(reason),
                         detail.empty() ? cause : fmt::format("{}: {}", cause, detail), identity}};
}

/// A Job of which nothing is released has no use for a record while it waits.
Decision held_back(const Gang& gang, std::string_view reason, const std::string& cause,
                   std::string_view detail = {}) {
  Decision decision = with_event(gang, reason, cause, detail);
  if (gang.job->placement && !gang.has_begun()) decision.record = "";
  return decision;
}

Decision released(const Gang& gang, bool is_repair, std::string_view placement) {
  Decision decision{.job = gang.job};
  for (const Member& member : gang.members) {
    if (member.is_gated()) decision.releases.push_back({member.pod, member.node});
  }
  if (decision.releases.empty()) return decision;
  const std::vector<std::string> nodes =
      transformed(decision.releases, [](const Release& release) { return release.node; });
  decision.event = {
      is_repair ? "Repaired" : "Placed",
      fmt::format("releasing {} to {}{}", counted(std::ssize(nodes), "pod"), some_of(nodes),
                  is_repair ? dropped_pins_in(placement) : figures_in(placement)),
      digest(fmt::format("{} {}", gang.pods, fmt::join(gang.nodes(), " ")))};
  return decision;
}

std::string unknown_annotation_of(const JobObject& job) {
  return fmt::format("unknown annotation {}; {}", quote(job.unknown_annotation),
                     suggest(job.unknown_annotation, kAnnotations));
}

/// What to do instead of placing the gang, if this member's pod stands in the way.
std::optional<Decision> hindrance_in(const Gang& gang, const Member& member) {
  const PodSpec& spec = member.pod->spec;
  for (const std::string& gate : spec.gates) {
    if (gate != kGate)
      return held_back(gang, "Waiting", "a pod has another scheduling gate, " + quote(gate));
  }
  if (member.is_gated() && !spec.unsupported.empty())
    return held_back(gang, "InvalidJob", "podfit cannot place pods with " + spec.unsupported);
  // Another program has released it.
  if (!member.is_gated() && member.node.empty()) return Decision{.job = gang.job};
  return std::nullopt;
}

void claim_nodes(Gang& gang, Room& room) {
  for (Member& member : gang.members) {
    if (member.is_open() && !member.is_claimed)
      member.is_claimed = room.claim(member.node, gang.needs);
  }
}

void give_back_nodes(Gang& gang, Room& room) {
  for (Member& member : gang.members) {
    if (std::exchange(member.is_claimed, false)) room.give_back(member.node, gang.needs);
  }
}

bool is_seated(const Member& member) {
  return !member.is_open() || member.is_claimed;
}

bool has_all_nodes(const Gang& gang) {
  return std::ranges::all_of(gang.members, is_seated);
}

bool has_slots_for(const Gang& gang, const Slots& slots) {
  return std::accumulate(slots.begin(), slots.end(), std::int64_t{0}) >=
         std::ranges::count(gang.members, false, is_seated);
}

/// Whether the pods that wait stand in for earlier ones.
bool is_repair(const Gang& gang) {
  const Record& record = gang.record;
  if (gang.holds_nodes() && !record.pods.empty() && record.pods != gang.pods) return true;
  return gang.has_begun() && (record.is_repair || record.nodes != gang.nodes());
}

}  // namespace

Planner::Planner(PlannerOptions options, Search search)
    : options_(std::move(options)), search_(std::move(search)) {
  // Nodes come and go, so these lists may name some that the cluster lacks.
  const auto close = [&](const std::string& flag, std::string& hostlist) {
    const auto names = with_context(flag, [&] { return formats::expand_hostlist(hostlist); });
    closed_nodes_.insert(names.begin(), names.end());
    hostlist.clear();
  };
  close("--busy", options_.cluster.busy);
  close("--exclude", options_.cluster.exclude);
}

void Planner::survey(const Objects<NodeObject>& nodes) {
  if (!node_list_.empty() && nodes == surveyed_nodes_) return;
  surveyed_nodes_ = nodes;
  std::vector<std::string_view> items;
  items.reserve(nodes.size());
  for (const auto& [uid, node] : nodes) items.emplace_back(node->listing);
  std::string list = fmt::format(R"({{"kind": "NodeList", "items": [{}]}})", fmt::join(items, ","));
  if (list == node_list_) return;
  node_list_ = std::move(list);
  earlier_verdicts_.clear();
  try {
    survey_ = survey_text(node_list_, std::nullopt, options_.cluster);
    for (const std::string& name : closed_nodes_) {
      if (const auto id = survey_->cluster.find_node(name))
        survey_->cluster.take_out_of_service(*id);
    }
  } catch (const InputError& error) {
    survey_.reset();
    survey_failure_ = error.what();
  }
}

void Planner::plan(const Snapshot& snapshot, Moment now, const Act& act) {
  now_ = now;
  blocker_ = nullptr;
  earlier_verdicts_ = std::exchange(verdicts_, {});
  earlier_onsets_ = std::exchange(onsets_, {});
  std::erase_if(too_costly_, [&](const auto& entry) { return entry.second.first < now.steady; });
  std::vector<Gang> gangs = gangs_of(snapshot);
  delete_unbound_pods(gangs, act);

  std::vector<Gang*> ready;
  for (Gang& gang : gangs) {
    if (const auto decision = decide_without_room(gang)) {
      act(*decision);
    } else {
      ready.push_back(&gang);
    }
  }
  if (ready.empty()) return;
  survey(snapshot.nodes);
  if (!survey_) {
    for (const Gang* gang : ready)
      act(with_event(*gang, "Waiting", "the cluster's nodes cannot be used", survey_failure_));
    return;
  }
  Room room(survey_->cluster, snapshot);
  for (Gang& gang : gangs) {
    if (gang.holds_nodes()) claim_nodes(gang, room);
  }
  for (Gang* gang : ready) {
    if (gang->holds_nodes() || gang->record.is_stale) continue;
    claim_nodes(*gang, room);  // Another program's record holds all of its nodes or none.
    if (!has_all_nodes(*gang)) give_back_nodes(*gang, room);
  }
  for (Gang* gang : ready) act(decide(*gang, room));
}

void Planner::delete_unbound_pods(const std::vector<Gang>& gangs, const Act& act) {
  for (const Gang& gang : gangs) {
    Decision decision{.job = gang.job};
    for (const Member& member : gang.members) {
      const PodObject* pod = member.pod;
      if (pod == nullptr || !pod->spec.gates.empty() || !pod->node.empty()) continue;
      if (time_in("unbound " + pod->meta.uid) >= Seconds(options_.bind_seconds))
        decision.deletions.push_back(pod);
    }
    if (!decision.deletions.empty()) act(decision);
  }
}

Seconds Planner::time_in(const std::string& situation) {
  onsets_.insert(earlier_onsets_.extract(situation));
  return now_.steady - onsets_.try_emplace(situation, now_.steady).first->second;
}

std::optional<Decision> Planner::decide_without_room(const Gang& gang) {
  const JobObject& job = *gang.job;
  const auto nothing = [&] { return Decision{.job = &job}; };
  if (job.is_suspended) return job.placement ? Decision{.job = &job, .record = ""} : nothing();
  if (!gang.fault.empty()) return with_event(gang, "InvalidJob", gang.fault);
  if (!job.unknown_annotation.empty() && !gang.has_begun())
    return held_back(gang, "InvalidJob", unknown_annotation_of(job));
  if (!job.job && !gang.has_begun())
    return held_back(gang, "InvalidJob",
                     fmt::format("the Job lacks the annotation {}", kJobAnnotation));
  for (const Member& member : gang.members) {
    if (member.is_finished) continue;
    if (member.pod == nullptr) {
      if (gang.holds_nodes() || time_in(job.meta.uid + gang.pods) < kPatienceForPods)
        return nothing();
      return with_event(gang, "Waiting", "not all of the Job's pods exist");
    }
    if (auto decision = hindrance_in(gang, member)) return decision;
  }
  if (!gang.has_gated_pods() && gang.record.nodes == gang.nodes()) return nothing();
  return std::nullopt;
}

Decision Planner::decide(Gang& gang, Room& room) {
  if (gang.record.is_current && gang.record.nodes == gang.nodes() && has_all_nodes(gang))
    return released(gang, is_repair(gang), gang.job->placement.value_or(""));

  const Verdict verdict = seek_nodes(gang, room);
  if (verdict.kind != Verdict::Kind::kPlaced) {
    // No edit of the annotations may leave a gang half released.
    if (gang.has_begun() && has_all_nodes(gang)) return released(gang, is_repair(gang), "");
    return explain_wait(gang, room, verdict);
  }
  give_back_nodes(gang, room);
  const std::vector<std::string> nodes = nodes_in(verdict.text);
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    if (gang.members[index].is_open()) gang.members[index].node = nodes[index];
  }
  const bool repairs = is_repair(gang);
  const auto record = write_record(*gang.job, verdict.text, gang.pods, repairs);
  claim_nodes(gang, room);
  if (!has_all_nodes(gang)) {
    give_back_nodes(gang, room);
    return held_back(gang, "Waiting",
                     "the nodes that the job's rules ask for lack room for its pods");
  }
  if (!record && !gang.has_begun()) {  // One that has begun is finished even with no record.
    give_back_nodes(gang, room);
    return held_back(gang, "InvalidJob",
                     "the placement does not fit beside the Job's other annotations, in "
                     "Kubernetes' limit of 256 KiB");
  }
  Decision decision = released(gang, repairs, verdict.text);
  decision.record = record;
  return decision;
}

Verdict Planner::seek_nodes(Gang& gang, Room& room) {
  if (!gang.job->unknown_annotation.empty())
    return {Verdict::Kind::kInvalid, unknown_annotation_of(*gang.job)};
  const auto search = [&](bool keeps_seats) -> Verdict {
    Slots slots = room.slots(gang.needs);
    if (!has_slots_for(gang, slots)) return {};
    return ask(question_of(gang, std::move(slots), keeps_seats));
  };
  if (gang.has_begun()) {
    Verdict verdict = search(true);
    if (verdict.kind == Verdict::Kind::kPlaced || gang.record.is_current) return verdict;
    give_back_nodes(gang, room);  // The record may be what breaks a rule.
    verdict = search(true);
    claim_nodes(gang, room);
    return verdict;
  }
  give_back_nodes(gang, room);
  if (blocker_ != nullptr) return {};
  if (!gang.record.nodes.empty() && !gang.record.is_stale) {
    claim_nodes(gang, room);
    Verdict verdict = has_all_nodes(gang) ? search(true) : Verdict();
    if (verdict.kind == Verdict::Kind::kPlaced) return verdict;
    give_back_nodes(gang, room);
  }
  return search(false);
}

Decision Planner::explain_wait(const Gang& gang, const Room& room, const Verdict& verdict) {
  if (verdict.kind != Verdict::Kind::kNoFit) return held_back(gang, "InvalidJob", verdict.text);
  const auto try_on = [&](Slots slots) {
    Question trial = question_of(gang, std::move(slots), false);
    trial.is_trial = true;
    return ask(trial);
  };
  const Verdict ever = try_on(room.slots_when_empty(gang.needs));
  if (ever.kind == Verdict::Kind::kNoFit) {
    const std::vector<std::string> obstacles = room.obstacles(gang.needs);
    return held_back(gang, "Waiting",
                     "the job would not fit even if all nodes that suit its pods were empty",
                     obstacles.empty() ? ever.text
                                       : fmt::format("ruled out are {}; of the rest, {}",
                                                     fmt::join(obstacles, ", "), ever.text));
  }
  if (ever.kind != Verdict::Kind::kPlaced) return held_back(gang, "InvalidJob", ever.text);
  std::string own_cause = verdict.text;
  if (blocker_ != nullptr && !gang.has_begun() && has_slots_for(gang, room.slots(gang.needs))) {
    const Verdict now = try_on(room.slots(gang.needs));
    if (now.kind == Verdict::Kind::kPlaced) {
      return held_back(gang, "Waiting",
                       fmt::format("the job fits now, but the Job {}/{} goes first, since it has "
                                   "waited longer than --backfill-time",
                                   blocker_->meta.space, blocker_->meta.name));
    }
    own_cause = now.text;
  }
  if (blocker_ == nullptr && now_.wall - gang.waiting_since >= Seconds(options_.backfill_seconds))
    blocker_ = gang.job;
  const auto pods = std::ranges::count(gang.members, false, is_seated);
  Decision decision = held_back(
      gang, "Waiting",
      fmt::format("the nodes that suit the job have no room now for {}", counted(pods, "pod")),
      own_cause);
  decision.event->identity = digest(decision.event->identity + gang.pods);
  return decision;
}

Question Planner::question_of(const Gang& gang, Slots slots, bool keeps_seats) const {
  const auto devices = gang.needs.requests.find(survey_->resource);
  Question question{.job = gang.job->job.value_or(""),
                    .options = gang.job->options.value_or("{}"),
                    .tasks = gang.job->completions,
                    .slots = std::move(slots),
                    .has_begun = gang.has_begun()};
  if (devices != gang.needs.requests.end()) {
    question.devices_per_pod =
        static_cast<int>(std::min<double>(devices->second / kWholeUnit, limits::kDevicesPerNode));
  }
  if (!keeps_seats) return question;
  for (const Member& member : gang.members)
    question.seats.push_back({member.node, is_seated(member)});
  return question;
}

Verdict Planner::ask(const Question& question) {
  const std::string request = digest(fmt::format("{} {} {} {}", question.job, question.options,
                                                 question.tasks, question.devices_per_pod));
  if (const auto found = too_costly_.find(request); found != too_costly_.end())
    return found->second.second;
  std::string state = fmt::format("{} {} {} {}", request, question.is_trial, question.has_begun,
                                  fmt::join(question.slots, " "));
  for (const auto& [node, stays] : question.seats) state += fmt::format(" {}={}", node, stays);
  const std::string key = digest(state);
  verdicts_.insert(earlier_verdicts_.extract(key));
  if (const auto found = verdicts_.find(key); found != verdicts_.end()) return found->second;
  Verdict verdict = search_(*survey_, question);
  if (verdict.kind == Verdict::Kind::kTooCostly) {
    too_costly_[request] = {now_.steady + kRestAfterCostlySearch, verdict};
  } else {
    verdicts_[key] = verdict;
  }
  return verdict;
}

}  // namespace podfit::detail::controller
