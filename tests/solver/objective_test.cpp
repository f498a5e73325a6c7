#include <gtest/gtest.h>

#include <atomic>
#include <memory>

#include "podfit/batch.hpp"
#include "podfit/evaluate.hpp"
#include "podfit/generate.hpp"
#include "podfit/place_for_time.hpp"
#include "solver/time/refiner.hpp"
#include "support/random_cases.hpp"
#include "timing/cases.hpp"

namespace podfit {
namespace {

using namespace detail::solver;

TimeModel model_of_seed(int seed) {
  return {{.scale_out_rate = 0.01, .scale_up_spans_pod = seed % 2 == 0}};
}

/// Rules of every sort, which `placement` keeps.
Rules rules_kept_by(const Cluster& cluster, const Job& job, const Placement& placement, int seed) {
  Rules rules{.max_pods = evaluate(cluster, job, placement).domains_used.front(),
              .pins = {{0, cluster.node(placement.nodes.front()).name}}};
  for (const Tier& tier : cluster.tiers()) {
    for (const Traffic& entry : job.traffic) {
      rules.keep.push_back({entry.name, tier.name});
      if (!broken_rules(cluster, job, rules, placement).empty()) rules.keep.pop_back();
    }
  }
  for (const NodeId id : placement.nodes) {
    if (seed % 3 == 0) rules.nodes.push_back(cluster.node(id).name);
  }
  return rules;
}

// Two full Pods send 32 messages of dp through each uplink. Four half-full ones send 24 through
// each, but 96 in all where there were 64.
TEST(PlaceForTime, TakesMoreBytesForLessTime) {
  const Cluster cluster = equal_pods(4, 8, 1);
  const Job job{16,
                1,
                {{"ep", MeshGroups{Pattern::kAllToAll, 2, 1, 1'000'000'000}},
                 {"dp", MeshGroups{Pattern::kAllToAll, 8, 2, 10'000'000}}}};
  Solver solver(1);
  const PlaceResult for_bytes = solver.place(cluster, job);
  const auto [for_time, start] = place_for_time(solver, cluster, job, {});
  const Nanoseconds before = estimate_time(cluster, job, for_bytes.placement).communication;
  EXPECT_EQ(for_bytes.cost, 64 * 10'000'000);
  EXPECT_EQ(for_time.cost, 96 * 10'000'000);
  EXPECT_LT(estimate_time(cluster, job, for_time.placement).communication, before);
  EXPECT_EQ(start.cost, for_bytes.cost);
  EXPECT_EQ(start.communication, before);
}

// Spreading dp over four Pods is quicker here too, but by far less than its bytes must save.
TEST(PlaceForTime, TakesNoMoreBytesForATrifle) {
  const Cluster cluster = equal_pods(4, 8, 1);
  const Job job{16,
                1,
                {{"ep", MeshGroups{Pattern::kAllToAll, 2, 1, 100'000'000'000}},
                 {"dp", MeshGroups{Pattern::kAllToAll, 8, 2, 10'000'000}}}};
  Solver solver(1);
  EXPECT_EQ(place_for_time(solver, cluster, job, {}).placed.cost, 64 * 10'000'000);
}

TEST(PlaceForTime, IsNeverSlowerThanForBytesAndHasOneAnswer) {
  Solver one(1);
  Solver three(3);
  int quicker = 0;
  for (int seed = 0; seed < 15; ++seed) {
    SCOPED_TRACE(seed);
    const auto [cluster, job] = random_case(seed, {.tasks = 24, .pod_tasks = 6});
    const TimeModel model = model_of_seed(seed);
    const auto time_of = [&](const PlaceResult& result) {
      return estimate_time(cluster, job, result.placement, model).communication;
    };
    SearchOptions options{.effort = Effort::kFast, .backend = Backend::kCpu};
    const PlaceResult for_time = place_for_time(three, cluster, job, model, options).placed;
    const Nanoseconds for_bytes = time_of(one.place(cluster, job, options));
    EXPECT_LE(time_of(for_time), for_bytes);
    quicker += time_of(for_time) < for_bytes ? 1 : 0;
    EXPECT_EQ(for_time.cost, evaluate(cluster, job, for_time.placement).traffic.cost);
    options.backend = Backend::kReference;
    EXPECT_EQ(place_for_time(one, cluster, job, model, options).placed.placement,
              for_time.placement);
  }
  EXPECT_GT(quicker, 0);
}

TEST(PlaceForTime, KeepsTheRules) {
  Solver solver(1);
  int quicker = 0;
  for (int seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    const auto [cluster, job] = random_case(seed, {.tasks = 24, .pod_tasks = 6});
    const TimeModel model = model_of_seed(seed);
    SearchOptions options{.effort = Effort::kFast};
    options.rules =
        rules_kept_by(cluster, job, solver.place(cluster, job, options).placement, seed);
    const auto [placed, start] = place_for_time(solver, cluster, job, model, options);
    const Cluster allocated = as_allocated(cluster, options.rules);
    EXPECT_TRUE(broken_rules(allocated, job, options.rules, placed.placement).empty());
    const TimeEstimate estimate = estimate_time(allocated, job, placed.placement, model);
    quicker += estimate.communication < start.communication ? 1 : 0;
  }
  EXPECT_GT(quicker, 0);
}

TEST(PlaceForTime, RoundsReplayAnInterruptedSearch) {
  const GeneratedCase inputs = generate_case({}, {.ranks = 2048});
  Solver solver(1);
  for (const int last_round : {3, 30, 45}) {
    std::atomic<bool> cancel = false;
    const auto watch = [&](const Progress& progress) { cancel = progress.rounds >= last_round; };
    const PlaceResult cut =
        place_for_time(
            solver, inputs.cluster, inputs.job, {},
            {.backend = Backend::kCpu, .time_limit = 600, .cancel = &cancel, .on_progress = watch})
            .placed;
    EXPECT_TRUE(cut.report.cancelled);
    EXPECT_EQ(place_for_time(solver, inputs.cluster, inputs.job, {}, {.rounds = cut.report.rounds})
                  .placed.placement,
              cut.placement);
  }
}

/// Of the quickest baseline that places the job.
Nanoseconds quickest_baseline(Solver& solver, const Cluster& cluster, const Job& job,
                              const TimeModel& model, SearchOptions options) {
  Nanoseconds quickest = kMaxCost;
  for (const Policy policy :
       {Policy::kTwoStage, Policy::kBestFit, Policy::kFirstFit, Policy::kKueue, Policy::kSlurmTree,
        Policy::kSlurmBlock, Policy::kArnold}) {
    options.policy = policy;
    try {
      const Placement placement = solver.place(cluster, job, options).placement;
      quickest = std::min(
          quickest,
          estimate_time(as_allocated(cluster, options.rules), job, placement, model).iteration);
    } catch (const NoFitError&) {
      continue;
    }
  }
  return quickest;
}

TEST(PlaceBalanced, IsForBytesUnlessABaselineIsOnePercentQuicker) {
  Solver solver(2);
  int trades = 0;
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const auto [cluster, job] = random_case(seed, {.tasks = 24, .pod_tasks = 6});
    const TimeModel model = model_of_seed(seed);
    SearchOptions options{.effort = Effort::kFast, .in_order = seed % 5 == 0};
    if (seed % 7 < 3) {
      options.rules =
          rules_kept_by(cluster, job, solver.place(cluster, job, options).placement, seed);
    }
    const Cluster allocated = as_allocated(cluster, options.rules);
    const auto time_of = [&](const PlaceResult& result) {
      return estimate_time(allocated, job, result.placement, model).iteration;
    };
    const Nanoseconds quickest = quickest_baseline(solver, cluster, job, model, options);
    const PlaceResult fewest = solver.place(cluster, job, options);
    const auto [balanced, start] = place_balanced(solver, cluster, job, model, options);

    EXPECT_LE(time_of(balanced), quickest + quickest / 100);
    EXPECT_EQ(balanced.cost, evaluate(allocated, job, balanced.placement).traffic.cost);
    EXPECT_EQ(start.iteration, time_of(fewest));
    if (time_of(fewest) == quickest || time_of(fewest) < quickest + quickest / 100) {
      EXPECT_EQ(balanced.placement, fewest.placement);
    } else {
      ++trades;
      EXPECT_EQ(start.lost_to.value().iteration, quickest);
    }
    const PlaceResult quick = place_for_time(solver, cluster, job, model, options).placed;
    EXPECT_LE(time_of(quick), time_of(balanced) * (quick.cost > balanced.cost ? 99 : 100) / 100);
  }
  EXPECT_GT(trades, 5);
}

TEST(PlaceBalanced, HasOneAnswerThatMoreEffortNeverMakesDearer) {
  Solver one(1);
  Solver three(3);
  for (int seed = 0; seed < 25; ++seed) {
    SCOPED_TRACE(seed);
    const auto [cluster, job] = random_case(seed, {.tasks = 24, .pod_tasks = 6});
    const TimeModel model = model_of_seed(seed);
    const std::vector<Request> batch = {
        TimedRequest{{&cluster, &job, {.effort = Effort::kFast}}, model},
        TimedRequest{{&cluster, &job, {.effort = Effort::kNormal}}, model}};
    const std::vector<Answer> answers = three.run(batch);
    const PlaceResult& normal = answers[1].get<TimedResult>().placed;
    EXPECT_LE(normal.cost, answers[0].get<TimedResult>().placed.cost);
    EXPECT_EQ(
        place_balanced(one, cluster, job, model, {.backend = Backend::kReference}).placed.placement,
        normal.placement);
  }
}

TEST(PlaceBalanced, KeepsItsLimitWhenTimeRunsOutAndRoundsReplayThat) {
  Solver solver(1);
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    const auto [cluster, job] = random_case(seed, {.tasks = 24, .pod_tasks = 6});
    const TimeModel model = model_of_seed(seed);
    const Nanoseconds quickest = quickest_baseline(solver, cluster, job, model, {});
    const auto [cut, start] = place_balanced(
        solver, cluster, job, model, {.backend = Backend::kCpu, .time_limit = 0.002 * (seed % 5)});
    const Nanoseconds time = estimate_time(cluster, job, cut.placement, model).iteration;
    if (start.is_compared) {
      EXPECT_LE(time, quickest + quickest / 100);
    } else {
      EXPECT_EQ(time, start.iteration);
    }
    const SearchOptions replay{.backend = Backend::kCpu, .rounds = cut.report.rounds};
    const TimedResult again = place_balanced(solver, cluster, job, model, replay);
    EXPECT_EQ(again.placed.placement, cut.placement);
    EXPECT_EQ(again.for_bytes.is_compared, start.is_compared);
  }
}

TEST(PlaceBalanced, AGreaterOrEndlessEffortGoesOnFromAllOfNormal) {
  Solver solver(1);
  int gains = 0;
  for (int seed = 0; seed < 25 && gains == 0; ++seed) {
    SCOPED_TRACE(seed);
    const auto [cluster, job] = random_case(seed, {.tasks = 24, .pod_tasks = 6});
    const auto place = [&](const SearchOptions& options) {
      return place_balanced(solver, cluster, job, model_of_seed(seed), options);
    };
    const auto [normal, start] = place({});
    if (!start.lost_to) continue;
    EXPECT_EQ(place({.effort = Effort::kBest, .rounds = normal.report.rounds}).placed.placement,
              normal.placement);
    const PlaceResult best = place({.effort = Effort::kBest}).placed;
    EXPECT_LE(best.cost, normal.cost);
    EXPECT_EQ(place({.rounds = best.report.rounds}).placed.placement, best.placement);
    gains += best.cost < normal.cost ? 1 : 0;
  }
  EXPECT_GT(gains, 0);
}

/// Two half-full Pods in the default partition, and an empty one in another.
Cluster with_two_gpu_models() {
  const Cluster alike = equal_pods(3, 16, 1);
  std::vector<Pod> pods = alike.pods();
  for (int number = 0; Pod& pod : pods) {
    const bool is_home = number++ < 2;
    const auto traits = std::make_shared<const NodeTraits>(
        NodeTraits{is_home ? "h100" : "a100", {is_home ? "train" : "spare"}, is_home});
    for (Node& node : pod.nodes) node.traits = traits;
    for (int node = 0; is_home && node < 8; ++node) pod.nodes[node].free = 0;
  }
  return {alike.tiers(), std::move(pods)};
}

// Slurm's block rule would wait in the default partition, and finds a whole Pod in the other.
TEST(PlaceBalanced, StaysInThePoolOfTheFewestBytes) {
  const Cluster cluster = with_two_gpu_models();
  const Job job{16, 1, {{"dp", MeshGroups{Pattern::kAllToAll, 16, 1, 10'000'000}}}};
  Solver solver(1);
  for (const Effort effort : {Effort::kNormal, Effort::kBest}) {
    const auto [placed, start] = place_balanced(solver, cluster, job, {}, {.effort = effort});
    for (const NodeId id : placed.placement.nodes) EXPECT_LT(id.pod, 2);
    EXPECT_FALSE(start.lost_to);
  }
}

TEST(Refiner, MovesRelieveLinksAndBreakNoRule) {
  Solver solver(1);
  int relieved = 0;
  for (int seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    const auto [cluster, job] = random_case(seed, {.tasks = 24, .pod_tasks = 6});
    const TimeModel model = model_of_seed(seed);
    const Placement start = solver.place(cluster, job, {.policy = Policy::kFirstFit}).placement;
    const TimeEstimate before = estimate_time(cluster, job, start, model);
    for (const Rules& rules : {Rules(), rules_kept_by(cluster, job, start, seed)}) {
      const Refiner refiner(cluster, job, model.hardware, rules, start.ranks_per_node);
      const Placement moved =
          refiner.sweep(start, before,
                        {.number = seed, .work = 1 << 22, .seed = static_cast<std::uint64_t>(seed)},
                        [] { return false; });
      EXPECT_TRUE(broken_rules(cluster, job, rules, moved).empty());
      const Nanoseconds after = estimate_time(cluster, job, moved, model).communication;
      relieved += rules.empty() && after < before.communication ? 1 : 0;
    }
  }
  EXPECT_GT(relieved, 15);
}

}  // namespace
}  // namespace podfit
