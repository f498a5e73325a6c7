#include "support/agreement.hpp"

#include <hwy/targets.h>

#include <atomic>
#include <cstdlib>
#include <limits>
#include <vector>

#include "cuda/cuda_kernels.hpp"
#include "podfit/error.hpp"
#include "support/random_rules.hpp"
#include "timing/optical_cases.hpp"

namespace podfit {
namespace {

using namespace detail::cpu;
using namespace detail::gpu;
using namespace detail::kernels;

bool never() {
  return false;
}

bool always() {
  return true;
}

}  // namespace

void Agreement::SetUp() {
  if (GetParam().backend == Backend::kCpu) {
    hwy::SetSupportedTargetsForTest(GetParam().simd_target);
    subject_ = make_tuned_kernels(pool_);
    ASSERT_EQ(subject_->device(), GetParam().name);
    return;
  }
  try {
    subject_ = make_cuda_kernels();
  } catch (const DeviceError& error) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing here changes the environment.
    if (std::getenv("PODFIT_REQUIRE_GPU") != nullptr) FAIL() << error.what();
    GTEST_SKIP() << error.what();
  }
}

void Agreement::TearDown() {
  hwy::SetSupportedTargetsForTest(0);
}

void Agreement::expect_same_race(std::uint64_t seed, const std::vector<WalkRecipe>& walks,
                                 const RaceRules& rules) {
  RandomRace expected(seed, walks);
  RandomRace race(seed, walks);
  EXPECT_EQ(expected.run(reference(), rules), rules.rounds);
  EXPECT_EQ(race.run(subject(), rules), rules.rounds);
  EXPECT_EQ(race.outcome(), expected.outcome());
  EXPECT_NE(race.outcome(), RandomRace(seed, walks).outcome());
}

void Agreement::expect_same_winners(std::uint64_t seed, const std::vector<WalkRecipe>& walks,
                                    RoundRecipe recipe) {
  recipe.sizes = {kWindowPods, kWindowPods, 8};
  expect_same_race(seed, walks,
                   {.recipe = recipe, .rounds = 1, .finalists = static_cast<int>(walks.size())});
}

void Agreement::expect_same_placement(const Case& problem, SearchOptions options) {
  options.backend = Backend::kReference;
  const PlaceResult expected = Solver(1).place(problem.cluster, problem.job, options);
  ASSERT_EQ(expected.report.backend, Backend::kReference);
  options.backend = GetParam().backend;
  for (const int threads : {1, 2, 7}) {
    SCOPED_TRACE(::testing::Message() << threads << " threads");
    const PlaceResult result = Solver(threads).place(problem.cluster, problem.job, options);
    EXPECT_EQ(result.report.backend, options.backend);
    EXPECT_EQ(result.placement, expected.placement);
    EXPECT_EQ(result.cost, expected.cost);
    EXPECT_EQ(result.report.rounds, expected.report.rounds);
    EXPECT_EQ(result.report.iterations, expected.report.iterations);
  }
}

namespace {

TEST_P(Agreement, KernelScoresAsTheReferenceDoes) {
  for (int seed = 0; seed < 5; ++seed) {
    SCOPED_TRACE(seed);
    const PricedCase problem(random_case(seed, {seed < 3 ? 600 : 40, 9}));
    const std::vector<int> pod_of = problem.scatter(seed, 1 + seed);
    std::vector<Cost> expected(1 + seed);
    std::vector<Cost> costs(1 + seed, -1);
    reference().score(problem.pricing(), pod_of, expected);
    subject().score(problem.pricing(), pod_of, costs);
    EXPECT_EQ(costs, expected);
  }
}

TEST_P(Agreement, KernelDescendsAsTheReferenceDoes) {
  constexpr std::int64_t kToTheEnd = std::numeric_limits<std::int64_t>::max();
  const auto expect_same_descent = [&](int seed, int tasks, std::int64_t most) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed << ", at most " << most << " swaps");
    const PricedCase problem(random_case(seed, {tasks, tasks / 5}));
    std::vector<int> expected = problem.scatter(seed);
    std::vector<int> pod_of = expected;
    EXPECT_EQ(subject().descend(problem.pricing(), pod_of, most, never),
              reference().descend(problem.pricing(), expected, most, never));
    EXPECT_EQ(pod_of, expected);
  };
  for (int seed = 0; seed < 5; ++seed) expect_same_descent(seed, 45, kToTheEnd);
  expect_same_descent(3, 45, 0);
  expect_same_descent(3, 520, 2);  // wider than a thread block
}

TEST_P(Agreement, KernelSearchesSmallWindowsAsTheReferenceDoes) {
  for (int seed = 0; seed < 3; ++seed) {
    SCOPED_TRACE(seed);
    // Sizes lie on both sides of a word of tasks, a warp, and the narrow table.
    expect_same_winners(
        seed, {{1, 2}, {2, 2}, {3, 16}, {7, 3, 0}, {9, 4}, {31, 8}, {33, 9}, {47, 2, 47}, {65, 15}},
        {.window_starts = 2 + seed,
         .tilings = 1 + seed,
         .patience = 4,
         .tolerance = seed == 1 ? 256 : 0});
  }
}

TEST_P(Agreement, KernelSearchesTheLargestWindowsAsTheReferenceDoes) {
  for (int seed = 0; seed < 2; ++seed) {
    SCOPED_TRACE(seed);
    expect_same_winners(seed,
                        {{kWindowTasks, kWindowPods}, {255, 8}, {kWindowTasks, 2}, {201, 13, 11}},
                        {.window_starts = 2, .tilings = 2, .patience = 1, .tolerance = 256 * seed});
  }
}

TEST_P(Agreement, KernelSearchesDenseWindowsAsTheReferenceDoes) {
  expect_same_winners(0, {{kWindowTasks, kWindowPods, kWindowTasks}}, {.patience = 1});
  expect_same_winners(1, {{70, 5, 70}, {61, 11, 61}, {130, 9, 130}},
                      {.window_starts = 2, .patience = 1});
}

// Long enough for every shelf of the freezer to thaw many times, and for all tasks to be frozen.
TEST_P(Agreement, KernelKeepsUpWithTheReferenceOverLongSearches) {
  expect_same_winners(2, {{3, 2, 3}, {50, 6}, {99, 12}}, {.patience = 48});
}

TEST_P(Agreement, KernelPicksTheSameWinnerFromMoreStartsAndDrawsThanAWarpHasLanes) {
  expect_same_winners(3, {{11, 3, 3}, {19, 4, 3}}, {.round_starts = 142, .patience = 1});
  expect_same_winners(4, {{21, 4}, {37, 5}, {13, 9}},
                      {.window_starts = 2, .tilings = 35, .patience = 4});
}

// More vertices than a thread block sorts at once, and Pods too large for a window.
TEST_P(Agreement, KernelPicksAndCommitsManyWindowsAsTheReferenceDoes) {
  const RoundRecipe recipe{.sizes = {2, 6, 6}, .patience = 1};
  expect_same_race(5, {{2100, 600}}, {.recipe = recipe, .rounds = 1});
  expect_same_race(6, {{700, 3, 2}, {150, 40}}, {.recipe = recipe, .rounds = 2, .finalists = 2});
}

TEST_P(Agreement, KernelDropsTheWalksThatTheReferenceDrops) {
  const RoundRecipe recipe{.sizes = {2, 5, 4}, .round_starts = 24, .patience = 2, .tolerance = 64};
  expect_same_race(7, std::vector<WalkRecipe>(5, {24, 8}), {.recipe = recipe, .rounds = 4});
}

TEST_P(Agreement, KernelResumesARaceWhereItStopped) {
  const std::vector<WalkRecipe> walks(3, {24, 8});
  const RaceRules rules{.recipe = {.sizes = {2, 5, 4}, .patience = 2, .tolerance = 64},
                        .rounds = 4};
  RandomRace expected(8, walks);
  RandomRace race(8, walks);
  expected.run(reference(), rules);
  race.run_with_a_break(subject(), rules, 2);
  EXPECT_EQ(race.outcome(), expected.outcome());
}

TEST_P(Agreement, KernelThatIsInterruptedKeepsWholeRounds) {
  const std::vector<WalkRecipe> walks = {{40, 12}};
  const RaceRules rules{.recipe = {.sizes = {2, 4, 4}, .patience = 2}, .rounds = 400};
  RandomRace race(0, walks);
  std::atomic<int> questions = 0;
  const int rounds = race.run(subject(), rules, [&] { return ++questions > 250; });
  EXPECT_LT(rounds, rules.rounds);
  RandomRace expected(0, walks);
  if (rounds > 0) expected.run(reference(), {.recipe = rules.recipe, .rounds = rounds});
  EXPECT_EQ(race.outcome(), expected.outcome());
}

TEST_P(Agreement, KernelThatIsInterruptedChangesNothing) {
  RandomRace race(0, {{20, 3}});
  EXPECT_EQ(race.run(subject(), {.rounds = 2}, always), 0);
  EXPECT_EQ(race.outcome(), RandomRace(0, {{20, 3}}).outcome());

  const PricedCase problem(random_case(3, {45, 9}));
  std::vector<int> pod_of = problem.scatter(0);
  EXPECT_EQ(subject().descend(problem.pricing(), pod_of, 100, always), 0);
  EXPECT_EQ(pod_of, problem.scatter(0));
}

TEST_P(Agreement, SolverSearchesAsTheReferenceDoes) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    expect_same_placement(random_case(seed, {seed % 5 == 4 ? 40 : 90, 11}),
                          {.effort = seed < 5 ? Effort::kFast : Effort::kNormal, .seed = seed});
  }
}

TEST_P(Agreement, SolverAgreesUnderRules) {
  int placed = 0;
  for (int seed = 0; placed < 4; ++seed) {
    SCOPED_TRACE(seed);
    Case problem = random_case(seed, {40, 9});
    const Rules rules = add_random_rules(problem, seed);
    try {
      expect_same_placement(problem, {.effort = Effort::kFast, .rules = rules});
      ++placed;
    } catch (const RuleError&) {
      ASSERT_LT(seed, 20);
    }
  }
}

// Only the later passes race many walks, accept losses and search from fresh starts alone.
TEST_P(Agreement, SolverAgreesIntoTheLongerEfforts) {
  expect_same_placement(random_case(10, {30, 5}), {.rounds = 30});
}

TEST_P(Agreement, SolverAgreesOnPodsLargerThanAWindow) {
  for (const int seed : {11, 13}) {
    SCOPED_TRACE(seed);
    expect_same_placement(random_case(seed, {1200, 560}), {.effort = Effort::kFast});
  }
}

TEST_P(Agreement, SolverDescendsAsTheReferenceDoes) {
  for (int seed = 20; seed < 25; ++seed) {
    SCOPED_TRACE(seed);
    expect_same_placement(random_case(seed, {45, 9}), {.policy = Policy::kTwoStage});
  }
}

TEST_P(Agreement, SolverDesignsCircuitsAsTheReferenceDoes) {
  const Cluster cluster = optical_pods(6, 1, 1, {2, 0.7, 13});
  const Job job = two_rings();
  const auto design = [&](Backend backend) {
    const SearchOptions options{.backend = backend, .rounds = 12, .starts = 5};
    return Solver(2).design_circuits({&cluster, &job, options, {}, by_pod(6, 1, std::identity())});
  };
  const CircuitResult expected = design(Backend::kReference);
  const CircuitResult result = design(GetParam().backend);
  EXPECT_EQ(result.report.backend, GetParam().backend);
  EXPECT_GT(result.slots.size(), 1);
  EXPECT_EQ(result.slots, expected.slots);
}

}  // namespace
}  // namespace podfit
