#include "solver/time/refiner.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/random.hpp"
#include "core/saturating.hpp"
#include "core/sequences.hpp"
#include "graph/topology.hpp"
#include "solver/time/link_penalty.hpp"

namespace podfit::detail::solver {
namespace {

constexpr int kTrialsForEachClump = 24;
constexpr int kFewestTrials = 1024;
/// For each Pod, the work of moves after which the heat is measured anew.
constexpr std::int64_t kWorkBetweenSurveys = 32;
constexpr int kTrialsBetweenLooks = 64;

/// Tries moves of clumps: into room in another Pod, or in exchange for one of the same size.
class Mover {
 public:
  Mover(const Cluster& cluster, const TaskTraffic& traffic, const AllowedMoves& allowed,
        std::vector<std::vector<int>> clumps, Placement& placement, LinkPenalty& penalty)
      : cluster_(cluster),
        traffic_(traffic),
        allowed_(allowed),
        nodes_(placement.nodes),
        penalty_(penalty),
        clumps_(std::move(clumps)),
        vacancies_(allowed.vacancies(placement)),
        clumps_in_(cluster.pods().size()),
        tasks_in_(cluster.pods().size()) {
    for (int clump = 0; clump < size(); ++clump) clumps_in_[pod_of(clump)].push_back(clump);
    for (const NodeId id : nodes_) pods_used_ += tasks_in_[id.pod]++ == 0 ? 1 : 0;
  }

  [[nodiscard]] int size() const { return static_cast<int>(clumps_.size()); }

  void try_a_move(Random& random) {
    const int clump = random.one_in(4) ? random.below(size()) : draw_hot_clump(random);
    const int from = pod_of(clump);
    const int to = draw_pod(clump, random);
    const int tier = allowed_.tier();
    if (to == from || cluster_.domain(to, tier) != cluster_.domain(from, tier)) return;
    if (has_room(clump, to) && (clumps_in_[to].empty() || random.one_in(2))) {
      try_shift(clump, to);
    } else if (!clumps_in_[to].empty()) {
      try_swap(clump, draw(clumps_in_[to], random));
    }
  }

 private:
  template <typename Value>
  static const Value& draw(const std::vector<Value>& values, Random& random) {
    return values[random.below(static_cast<int>(values.size()))];
  }

  [[nodiscard]] int pod_of(int clump) const { return nodes_[clumps_[clump].front()].pod; }

  /// From a Pod that is drawn by its heat, since only moves there can relieve the busiest links.
  int draw_hot_clump(Random& random) {
    if (penalty_.work() >= next_survey_) {
      heat_below_.clear();
      for (int pod = 0; pod < std::ssize(clumps_in_); ++pod)
        heat_below_.push_back(clumps_in_[pod].empty() ? 0 : penalty_.heat(pod));
      std::partial_sum(heat_below_.begin(), heat_below_.end(), heat_below_.begin());
      next_survey_ = penalty_.work() + (kWorkBetweenSurveys * std::ssize(clumps_in_));
    }
    constexpr int kSteps = 1 << 30;
    const std::int64_t drawn = times_ratio(heat_below_.back(), random.below(kSteps), kSteps);
    const auto pod = std::ranges::upper_bound(heat_below_, drawn) - heat_below_.begin();
    const bool has_clump = pod < std::ssize(clumps_in_) && !clumps_in_[pod].empty();
    return has_clump ? draw(clumps_in_[pod], random) : random.below(size());
  }

  /// Mostly the Pod of a task that the clump talks to; otherwise any under the same parent.
  int draw_pod(int clump, Random& random) const {
    const int task = draw(clumps_[clump], random);
    const std::vector<int>& hops = traffic_.hops_of[task];
    const std::vector<int>& crowds = traffic_.crowds_of[task];
    if (!crowds.empty() && random.one_in(4)) {
      return nodes_[draw(traffic_.crowds[draw(crowds, random)].tasks, random).first].pod;
    }
    if (!hops.empty() && !random.one_in(4)) {
      const TaskTraffic::Hop& hop = traffic_.hops[draw(hops, random)];
      return nodes_[hop.from == task ? hop.to : hop.from].pod;
    }
    const graph::Run siblings = graph::pods_around(cluster_, pod_of(clump), 1);
    return siblings.first + random.below(siblings.size());
  }

  [[nodiscard]] bool has_room(int clump, int pod) const {
    const bool may_open = tasks_in_[pod] > 0 || pods_used_ < allowed_.most_pods();
    return may_open && vacancies_[pod].size() >= clumps_[clump].size();
  }

  /// Gives `tasks_` the nodes in `targets_`, and them the old ones, unless that adds penalty.
  bool try_targets() {
    const auto exchange = [&] {
      for (std::size_t place = 0; place < tasks_.size(); ++place) {
        std::swap(nodes_[tasks_[place]], targets_[place]);
      }
    };
    penalty_.lift(tasks_);
    exchange();
    if (penalty_.drop() <= LinkPenalty::Change()) {
      penalty_.keep();
      return true;
    }
    penalty_.undo();
    exchange();
    return false;
  }

  void try_shift(int clump, int to) {
    const int from = pod_of(clump);
    const int count = static_cast<int>(clumps_[clump].size());
    std::vector<int>& room = vacancies_[to];
    tasks_ = clumps_[clump];
    targets_.clear();
    for (int place = 0; place < count; ++place) targets_.push_back({to, room.rbegin()[place]});
    if (!try_targets()) return;
    room.resize(room.size() - count);
    for (const NodeId left : targets_) vacancies_[from].push_back(left.node);
    std::erase(clumps_in_[from], clump);
    clumps_in_[to].push_back(clump);
    if (tasks_in_[to] == 0) ++pods_used_;
    tasks_in_[to] += count;
    tasks_in_[from] -= count;
    if (tasks_in_[from] == 0) --pods_used_;
  }

  void try_swap(int first, int second) {
    if (clumps_[first].size() != clumps_[second].size()) return;
    tasks_.clear();
    targets_.clear();
    for (const auto& [mover, other] : {std::pair(first, second), std::pair(second, first)}) {
      for (const int task : clumps_[mover]) tasks_.push_back(task);
      for (const int task : clumps_[other]) targets_.push_back(nodes_[task]);
    }
    if (!try_targets()) return;
    std::ranges::replace(clumps_in_[pod_of(second)], first, second);
    std::ranges::replace(clumps_in_[pod_of(first)], second, first);
  }

  const Cluster& cluster_;
  const TaskTraffic& traffic_;
  const AllowedMoves& allowed_;
  std::vector<NodeId>& nodes_;
  LinkPenalty& penalty_;
  std::vector<std::vector<int>> clumps_;
  std::vector<std::vector<int>> vacancies_;  ///< by Pod, as are the next two
  std::vector<std::vector<int>> clumps_in_;
  std::vector<int> tasks_in_;
  std::vector<std::int64_t> heat_below_;  ///< of the Pods up to each
  std::int64_t next_survey_ = 0;
  int pods_used_ = 0;
  // Of the present move.
  std::vector<int> tasks_;
  std::vector<NodeId> targets_;
};

}  // namespace

Refiner::Refiner(const Cluster& cluster, const Job& job, const Hardware& hardware,
                 const Rules& rules, int ranks_per_task)
    : network_(cluster, hardware),
      traffic_(job, ranks_per_task),
      allowed_(network_, job, rules, ranks_per_task) {}

Placement Refiner::sweep(Placement placement, const TimeEstimate& estimate, const Sweep& plan,
                         const std::function<bool()>& must_stop) const {
  const auto shares = transformed(estimate.kinds, [&](const KindTime& kind) {
    return LinkPenalty::Share{kind.time, kind.exposed};
  });
  // Whole heavy groups first, then single tasks; and powers of 4, 8 and 16 in turn.
  const TaskTraffic* heavy = plan.number % 2 == 0 ? &traffic_ : nullptr;
  LinkPenalty penalty(network_, traffic_, placement, shares, 2 + plan.number / 2 % 3,
                      times_ratio(estimate.iteration, plan.price, 1000));
  Mover mover(network_.cluster(), traffic_, allowed_, allowed_.clumps(placement, heavy), placement,
              penalty);
  if (mover.size() == 0) return placement;

  Random random(child_seed(plan.seed, plan.number));
  const int trials = std::max(kFewestTrials, kTrialsForEachClump * mover.size());
  for (int trial = 0; trial < trials && penalty.work() < plan.work; ++trial) {
    if (trial % kTrialsBetweenLooks == 0 && must_stop()) break;
    mover.try_a_move(random);
  }
  return placement;
}

}  // namespace podfit::detail::solver
