#include <gmock/gmock.h>

#include "core/random.hpp"
#include "podfit/error.hpp"
#include "timing/optical_cases.hpp"

namespace podfit {
namespace {

TEST(DesignCircuits, ReconfiguresWhereThatPays) {
  const Cluster cluster = optical_pods(6, 1, 1, {2, 1, 10});
  const Job job = two_rings();
  CircuitRequest request{&cluster, &job, {}, {kOnlyCircuits}, by_pod(6, 1, std::identity())};
  Solver solver(1);
  const CircuitResult result = solver.design_circuits(request);
  // A ring for a second, the compute, and then two circuits for each pair.
  EXPECT_LE(to_seconds(result.times.iteration), 3.02);
  EXPECT_GE(result.times.iteration, result.times.least);
  EXPECT_EQ(result.placement, request.placement);

  request.max_slots = 1;
  const CircuitResult fixed = solver.design_circuits(request);
  EXPECT_EQ(fixed.slots.size(), 1);
  EXPECT_GT(fixed.times.iteration, 1.3 * static_cast<double>(result.times.iteration));
}

TEST(DesignCircuits, TakesTurnsWhereNoFixedCircuitsServeAll) {
  const Cluster cluster = optical_pods(3, 1, 1, {1, 1, 10});
  const Job job{
      3, 1, {{"near", Flows{{0, 1, 1'000'000'000}}}, {"far", Flows{{1, 2, 1'000'000'000}}}}};
  CircuitRequest request{&cluster, &job, {}, {kOnlyCircuits}, by_pod(3, 1, std::identity())};
  const CircuitResult result = Solver(1).design_circuits(request);
  EXPECT_THAT(result.baselines, testing::Each(std::nullopt));
  EXPECT_LT(to_seconds(result.times.iteration), 2.1);
  EXPECT_EQ(time_on_circuits(cluster, job, result.placement, result.slots, request.model).iteration,
            result.times.iteration);
  request.max_slots = 1;
  EXPECT_THROW(static_cast<void>(Solver(1).design_circuits(request)), NoFitError);
}

struct OpticalCase {
  explicit OpticalCase(int seed)
      : random(seed),
        trained{.model = find_preset("Mixtral-8x7B").value(),
                .ranks = 64,
                .parallel = {.pp = 2 << random.below(2), .ep = 8},
                .global_batch = 128,
                .seq_len = 1024},
        job(derive_job(trained, 8)),
        cluster(optical_pods(9, 1 + random.below(2), 8,
                             {2 + random.below(4), 25, 1. + random.below(50)})),
        request{&cluster, &job, {.effort = Effort::kFast}, {.schedule = derive_schedule(trained)}} {
  }

  detail::Random random;
  ModelJob trained;
  Job job;
  Cluster cluster;
  CircuitRequest request;
};

TEST(DesignCircuits, IsNeverSlowerThanABaselineWithComputeEarlyOrLate) {
  Solver solver(1);
  for (int seed = 0; seed < 4; ++seed) {
    OpticalCase drawn(seed);
    const auto time_of = [&](const CircuitResult& result, double stretch) {
      return time_on_circuits(drawn.cluster, drawn.job, result.placement, result.slots,
                              drawn.request.model, stretch)
          .iteration;
    };
    const CircuitResult result = solver.design_circuits(drawn.request);
    EXPECT_EQ(time_of(result, 1), result.times.iteration);
    for (const int rule : {0, 1, 2}) {
      drawn.request.baseline = static_cast<CircuitBaseline>(rule);
      const CircuitResult baseline = solver.design_circuits(drawn.request);
      EXPECT_EQ(baseline.times.iteration, result.baselines[rule]);
      for (const double stretch : {0.8, 0.937, 1., 1.113, 1.2}) {
        EXPECT_LE(time_of(result, stretch), time_of(baseline, stretch))
            << seed << " at " << stretch;
      }
    }
  }
}

TEST(DesignCircuits, GivesOneAnswerAndRoundsReplayATimedSearch) {
  OpticalCase drawn(7);
  SearchOptions& options = drawn.request.options;
  options = {.time_limit = 0.1};
  const CircuitResult timed = Solver(2).design_circuits(drawn.request);
  options = {.rounds = timed.report.rounds};
  const CircuitResult replayed = Solver(3).design_circuits(drawn.request);
  options.backend = Backend::kReference;
  const CircuitResult reference = Solver(1).design_circuits(drawn.request);
  EXPECT_EQ(replayed.slots, reference.slots);
  EXPECT_EQ(replayed.placement, reference.placement);
  // With no round, the limit may have cut the first placement short.
  if (timed.report.rounds > 0) {
    EXPECT_EQ(timed.slots, replayed.slots);
  }
}

TEST(DesignCircuits, AvoidsPodsWithoutPortsOrSaysThatTheyAreTooFew) {
  const Job job = two_rings();
  const auto design = [&](const std::vector<int>& ports) {
    std::vector<Pod> pods = optical_pods(static_cast<int>(ports.size()), 2, 1, {0, 1, 10}).pods();
    for (std::size_t pod = 0; pod < pods.size(); ++pod) pods[pod].optics = {ports[pod], 1, 10};
    const Cluster cluster({{"pod"}}, pods);
    return Solver(1).design_circuits({&cluster, &job, {.effort = Effort::kFast}, {kOnlyCircuits}});
  };
  EXPECT_THAT(design({0, 1, 2, 1}).placement.nodes,
              testing::Each(testing::Field(&NodeId::pod, testing::Ne(0))));
  EXPECT_THROW(design({0, 2, 2}), NoFitError);
  EXPECT_THROW(design({1, 1, 1}), NoFitError);
}

}  // namespace
}  // namespace podfit
