#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "controller/gang.hpp"
#include "controller/search.hpp"

// Every decision of the controller. It does no input or output, and reads no clock.
namespace podfit::detail::controller {

struct Event {
  std::string reason;
  std::string message;
  std::string identity;  ///< the same while the Job's situation is, across restarts too
};

struct Release {
  const PodObject* pod = nullptr;
  std::string node;
};

/// What to do about one Job, in this order, and only while each step succeeds.
struct Decision {
  const JobObject* job = nullptr;
  std::optional<std::string> record;  ///< its new placement; empty to remove the old
  std::optional<Event> event;
  std::vector<Release> releases;
  std::vector<const PodObject*> deletions;
};

struct PlannerOptions {
  ClusterOptions cluster;
  double backfill_seconds = 300;
  double bind_seconds = 60;
};

struct Moment {
  Seconds wall;  ///< since 1970, to compare with Kubernetes' timestamps
  Seconds steady;
};

/// What it remembers only saves searches, or restarts a timer when it is lost.
class Planner {
 public:
  using Search = std::function<Verdict(const Survey&, const Question&)>;
  using Act = std::function<void(const Decision&)>;

  /// Throws InputError for a bad hostlist in the options.
  Planner(PlannerOptions options, Search search);

  /// One pass over all Jobs. Each decision is handed on before the next search begins.
  void plan(const Snapshot& snapshot, Moment now, const Act& act);

 private:
  void survey(const Objects<NodeObject>& nodes);
  void delete_unbound_pods(const std::vector<Gang>& gangs, const Act& act);
  [[nodiscard]] std::optional<Decision> decide_without_room(const Gang& gang);
  [[nodiscard]] Decision decide(Gang& gang, Room& room);
  [[nodiscard]] Verdict seek_nodes(Gang& gang, Room& room);
  [[nodiscard]] Decision explain_wait(const Gang& gang, const Room& room, const Verdict& verdict);
  [[nodiscard]] Question question_of(const Gang& gang, Slots slots, bool keeps_seats) const;
  [[nodiscard]] Verdict ask(const Question& question);
  /// For how long every pass has asked about it.
  [[nodiscard]] Seconds time_in(const std::string& situation);

  PlannerOptions options_;
  Search search_;
  std::set<std::string> closed_nodes_;

  std::string node_list_;  // that was surveyed
  Objects<NodeObject> surveyed_nodes_;
  std::optional<Survey> survey_;
  std::string survey_failure_;

  Moment now_{};
  const JobObject* blocker_ = nullptr;       // in this pass, the Job that no other may pass
  std::map<std::string, Verdict> verdicts_;  // of this pass, by question
  std::map<std::string, Verdict> earlier_verdicts_;
  std::map<std::string, std::pair<Seconds, Verdict>> too_costly_;  // until when, by annotations
  std::map<std::string, Seconds> onsets_;                          // of the situations in this pass
  std::map<std::string, Seconds> earlier_onsets_;
};

}  // namespace podfit::detail::controller
