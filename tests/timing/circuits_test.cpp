#include <gmock/gmock.h>

#include "support/errors.hpp"
#include "timing/circuits/greedy.hpp"
#include "timing/optical_cases.hpp"

namespace podfit {
namespace {

using testing::HasSubstr;

/// Rank r is alone in Pod r, which has three ports. A flow's bytes are gigabytes.
struct CircuitRig {
  [[nodiscard]] CircuitTimes times(const std::vector<CircuitSlot>& slots) const {
    return time_on_circuits(cluster, job, placement, slots, {kOnlyCircuits});
  }
  [[nodiscard]] double seconds(const std::vector<CircuitSlot>& slots) const {
    return to_seconds(times(slots).iteration);
  }

  Job job;
  Cluster cluster = optical_pods(5, 1, 1, {3, 1, 250});
  Placement placement = by_pod(4, 1, std::identity());
};

CircuitRig rig_of(const std::vector<Flow>& flows, std::vector<Step> steps) {
  Job job{4, 1, {}, std::move(steps)};
  for (const auto& [from, to, bytes] : flows) {
    job.traffic.push_back({"x", Flows{{from, to, bytes * 1'000'000'000}}});
  }
  return {job};
}

TEST(CircuitTime, BytesTakeTheFewestHopsInProportionToTheCircuits) {
  const CircuitRig rig = rig_of({{0, 3, 12}}, {{.send = 0}});
  EXPECT_EQ(rig.seconds({{1, {{0, 3, 3}}}}), 4);
  EXPECT_EQ(rig.seconds({{1, {{0, 3, 1}, {0, 1, 2}, {1, 3, 1}}}}), 12) << "no detour is taken";
  EXPECT_EQ(rig.seconds({{1, {{0, 1, 2}, {0, 2, 1}, {1, 3, 1}, {2, 3, 2}}}}), 8);
  EXPECT_NEAR(to_seconds(rig.times({{1, {{0, 3, 1}}}}).least), 4, 1e-6);
}

TEST(CircuitTime, OnlySharedCircuitsWorkWhileASlotChangesOver) {
  const CircuitRig rig =
      rig_of({{0, 1, 3}, {0, 2, 6}},
             {{.send = 0}, {.seconds = 2, .after = {0}}, {.send = 1, .after = {1}}});
  const std::vector<CircuitSlot> in_time = {{2, {{0, 1, 3}}}, {9, {{0, 2, 3}}}};
  EXPECT_EQ(rig.seconds(in_time), 0.25 + 1 + 2 + 2);
  EXPECT_EQ(to_seconds(rig.times(in_time).late), 5.35);
  EXPECT_NEAR(rig.seconds({{4, {{0, 1, 2}, {0, 2, 1}}}, {9, {{0, 2, 3}}}}), 4.25 + (5.5 / 3), 1e-8)
      << "the circuit to Pod 2 stays lit";
  EXPECT_EQ(rig.seconds({{0.75, {{0, 1, 3}}}, {5, {{0, 2, 3}}}}), 5.75 + 0.75 + 2 + 2)
      << "half of the first transfer waits for its slot to come round";
}

TEST(CircuitTime, AWrongScheduleIsNamed) {
  const CircuitRig rig = rig_of({{0, 1, 1}}, {{.send = 0}});
  const auto refusal = [&](const std::vector<CircuitSlot>& slots) {
    return error_of([&] { return rig.times(slots); });
  };
  EXPECT_THAT(refusal({}), HasSubstr("from 1 to 64 slots"));
  EXPECT_THAT(refusal({{1, {{0, 1, 2}, {2, 0, 2}}}}),
              HasSubstr("slots[0]: Pod 'pod0' has 3 ports"));
  EXPECT_THAT(refusal({{1, {{0, 4, 1}}}}), HasSubstr("'pod4', which the job does not use"));
  EXPECT_THAT(refusal({{1, {{1, 1, 1}}}}), HasSubstr("to itself"));
  EXPECT_THAT(refusal({{1, {{0, 2, 1}}}}), HasSubstr("has no path"));
  EXPECT_THAT(refusal({{1, {{0, 1, 1}}}, {0.25, {}}}),
              HasSubstr("slots[1]: its 0.25 s must outlast"));
}

TEST(CircuitBaselines, FollowTheirRules) {
  using namespace detail::timing;
  CircuitRig rig = rig_of({{0, 1, 40}, {2, 3, 40}, {1, 2, 9}}, {});
  rig.cluster = optical_pods(4, 1, 1, {6, 1, 0});
  const Iteration iteration = iteration_of(rig.job, 1, {});
  const Fabric fabric(iteration, rig.cluster, kOnlyCircuits, rig.placement);
  const auto counts = [&](CircuitBaseline rule) {
    const Wiring wiring = baseline_wiring(fabric, rule);
    return std::tuple(wiring.count(0, 1), wiring.count(1, 2), wiring.count(0, 2));
  };
  EXPECT_EQ(counts(CircuitBaseline::kUniform), std::tuple(2, 2, 2));
  EXPECT_EQ(counts(CircuitBaseline::kHalving), std::tuple(4, 2, 0));
  EXPECT_EQ(counts(CircuitBaseline::kProportional), std::tuple(5, 1, 0));
}

}  // namespace
}  // namespace podfit
