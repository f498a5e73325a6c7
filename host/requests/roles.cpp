#include "requests/roles.hpp"

#include <algorithm>
#include <chrono>
#include <set>
#include <span>

namespace podfit::detail::requests {
namespace {

using RoleClock = std::chrono::steady_clock;

/// Of a time limit, the most that placing the roles in turn takes.
constexpr double kShareInTurn = 0.25;

/// Up to so many tasks, `Effort::kBest` is quick enough to be the default. Links make rugged costs.
constexpr int kMostTasksAtBest = 256;

RoleClock::time_point seconds_after(RoleClock::time_point start, double seconds) {
  constexpr double kLongest = 1e9;  // within the clock's range
  return start + std::chrono::duration_cast<RoleClock::duration>(
                     std::chrono::duration<double>(std::clamp(seconds, 0.0, kLongest)));
}

/// A compiled role has only listed groups and flows.
Job role_alone(const Job& job, const RoleRanks& role, std::span<const Traffic> entries) {
  Job alone{role.ranks, job.ranks_per_node, {entries.begin(), entries.end()}};
  for (Traffic& entry : alone.traffic) {
    if (auto* flows = std::get_if<Flows>(&entry.shape)) {
      for (Flow& flow : *flows) {
        flow.from -= role.first_rank;
        flow.to -= role.first_rank;
      }
    } else {
      for (std::vector<int>& group : std::get<ListedGroups>(entry.shape).groups) {
        for (int& rank : group) rank -= role.first_rank;
      }
    }
  }
  return alone;
}

Rules rules_alone(Rules rules, const Job& alone, int first_rank) {
  rules.nodes.clear();  // They would free the nodes of earlier roles.
  std::erase_if(rules.keep, [&](const Keep& keep) {
    return std::ranges::count(alone.traffic, keep.kind, &Traffic::name) == 0;
  });
  std::erase_if(rules.pins, [&](const Pin& pin) {
    return pin.rank < first_rank || pin.rank >= first_rank + alone.ranks;
  });
  for (Pin& pin : rules.pins) pin.rank -= first_rank;
  return rules;
}

/// Its effort is fixed, so that each effort of the whole search continues the one below.
SearchOptions options_in_turn(const SearchOptions& whole) {
  SearchOptions options{.policy = whole.policy,
                        .backend = whole.backend,
                        .seed = whole.seed,
                        .cancel = whole.cancel,
                        .deadline = whole.deadline,
                        .in_order = whole.in_order};
  if (whole.time_limit) {
    const auto end = seconds_after(RoleClock::now(), kShareInTurn * *whole.time_limit);
    options.deadline = std::min(end, whole.deadline.value_or(end));
  }
  return options;
}

bool has_one_run_per_node(std::vector<NodeId> nodes) {
  const auto repeats = std::ranges::unique(nodes);
  nodes.erase(repeats.begin(), repeats.end());
  return std::set(nodes.begin(), nodes.end()).size() == nodes.size();
}

/// Nothing if a role finds no room, or if together they span fabrics or break a rule. An input
/// that is at fault is left for the whole search to refuse.
std::optional<CountedPlacement> place_in_turn(Solver& solver, const Cluster& cluster,
                                              const Job& job, const SearchOptions& whole) {
  SearchOptions options = options_in_turn(whole);
  Cluster left = cluster;
  Placement all{.ranks_per_node = job.ranks_per_node};
  try {
    for (std::span entries(job.traffic); const RoleRanks& role : job.roles) {
      const Job alone = role_alone(job, role, entries.first(role.entries));
      entries = entries.subspan(role.entries);
      options.rules = rules_alone(whole.rules, alone, role.first_rank);
      const Placement placement = solver.place(left, alone, options).placement;
      left.occupy(placement, role.ranks);
      std::ranges::copy(placement.nodes, std::back_inserter(all.nodes));
    }
    const Cost cost = evaluate(cluster, job, all).traffic.cost;
    if (whole.in_order && !has_one_run_per_node(all.nodes)) return std::nullopt;
    if (!broken_rules(cluster, job, whole.rules, all).empty()) return std::nullopt;
    return CountedPlacement{std::move(all), cost};
  } catch (const NoFitError&) {
    return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// A start steers a search, for better or worse, so one that counts its work runs both ways.
PlaceResult place_whole(Solver& solver, const Cluster& cluster, const Job& job,
                        SearchOptions options, const std::optional<CountedPlacement>& in_turn) {
  if (options.policy != Policy::kSearch) return solver.place(cluster, job, options);
  const bool is_limited = options.time_limit || options.rounds;
  if (!is_limited && !options.effort && job.ranks / job.ranks_per_node <= kMostTasksAtBest) {
    options.effort = Effort::kBest;
  }
  if (is_limited && in_turn && !options.start) options.start = in_turn->placement;
  PlaceResult first = solver.place(cluster, job, options);
  if (is_limited || !in_turn || first.cost == 0 || first.report.cancelled) return first;

  options.start = in_turn->placement;
  options.on_progress = nullptr;
  PlaceResult second = solver.place(cluster, job, options);
  first.report.solve_ms += second.report.solve_ms;
  first.report.cancelled = second.report.cancelled;
  if (second.cost < first.cost) {
    first.placement = std::move(second.placement);
    first.cost = second.cost;
  }
  return first;
}

}  // namespace

Reply place_roles(Solver& solver, const Cluster& cluster, const Job& job, SearchOptions options) {
  const auto began = RoleClock::now();
  const std::optional<CountedPlacement> in_turn = place_in_turn(solver, cluster, job, options);
  const std::chrono::duration<double, std::milli> spent = RoleClock::now() - began;
  if (options.time_limit) {
    const auto end = seconds_after(began, *options.time_limit);
    options.deadline = std::min(end, options.deadline.value_or(end));
  }
  PlaceResult result = place_whole(solver, cluster, job, std::move(options), in_turn);
  result.report.solve_ms += spent.count();
  if (in_turn && in_turn->cost < result.cost) {
    result.placement = in_turn->placement;
    result.cost = in_turn->cost;
  }
  Reply reply(std::move(result));
  if (in_turn) reply.in_turn_cost = in_turn->cost;
  return reply;
}

}  // namespace podfit::detail::requests
