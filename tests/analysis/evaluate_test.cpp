#include "podfit/evaluate.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "support/errors.hpp"

namespace podfit {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

/// Pods 0 to 7 as a binary tree, and Pod 8 in a fabric of its own. Each has one node.
Cluster tree(int devices = 4) {
  std::vector<Pod> pods;
  for (int pod = 0; pod <= 8; ++pod) {
    pods.push_back({.name = std::to_string(pod),
                    .parents = {std::to_string(pod / 2), std::to_string(pod / 4)},
                    .fabric = pod == 8 ? "far" : "",
                    .nodes = {{"n" + std::to_string(pod), devices, devices}}});
  }
  return {{{"pod", 1}, {"spine", 10}, {"core", 100}}, pods};
}

Placement in_pods(const std::vector<int>& pods, int ranks_per_node) {
  Placement placement{.ranks_per_node = ranks_per_node};
  for (const int pod : pods) placement.nodes.push_back({.pod = pod});
  return placement;
}

TEST(Evaluate, BytesCountAtTheHighestTierThatTheyCross) {
  const Job job{.ranks = 8,
                .traffic = {{"ep", MeshGroups{Pattern::kAllToAll, 4, 1, 1}},
                            {"pp", MeshGroups{Pattern::kChain, 2, 4, 3}}}};
  const Evaluation result = evaluate(tree(), job, in_pods({0, 0, 1, 4}, 2));
  // The second expert group is cut 2 + 2 by the core. Two pipelines cross a Pod and two the core.
  EXPECT_THAT(result.kinds,
              ElementsAre(FieldsAre("ep", FieldsAre(16, ElementsAre(0, 0, 8), 800), 2, 1),
                          FieldsAre("pp", FieldsAre(0, ElementsAre(12, 0, 12), 1212), 4, 4)));
  EXPECT_THAT(result.traffic, FieldsAre(16, ElementsAre(12, 0, 20), 2012));
  EXPECT_EQ(result.nodes_used, 3);
  EXPECT_THAT(result.domains_used, ElementsAre(3, 2, 2));
}

TEST(Evaluate, EntriesOfOneNameAreOneKindAndTheirGroupsAreCountedOnce) {
  const Job job{.ranks = 8,
                .traffic = {{"pp", MeshGroups{Pattern::kChain, 4, 1, 1}},
                            {"idle", MeshGroups{Pattern::kRing, 1, 1, 5}},
                            {"pp", Flows{{3, 0, 1}, {7, 4, 1}}}}};
  const Evaluation result = evaluate(tree(), job, in_pods({0, 0, 2, 3}, 2));
  EXPECT_THAT(result.kinds,
              ElementsAre(FieldsAre("pp", FieldsAre(11, ElementsAre(3, 0, 0), 3), 2, 1),
                          FieldsAre("idle", FieldsAre(0, ElementsAre(0, 0, 0), 0), 0, 0)));
}

/// The definition of the patterns, pair by pair.
bool sends(Pattern pattern, int from, int to, int size) {
  if (pattern == Pattern::kRing) return to == (from + 1) % size;
  return pattern == Pattern::kAllToAll || to == from + 1 || from == to + 1;
}

TEST(Evaluate, TheCostEqualsASumOverAllPairs) {
  const Cluster cluster = tree(64);
  for (int seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
    const int ranks = 1 + below(60);
    const int task_size = 1 + below(4);
    std::vector<int> pods((ranks + task_size - 1) / task_size);
    std::ranges::generate(pods, [&] { return below(8); });
    std::vector<int> group(ranks);
    std::iota(group.begin(), group.end(), 0);
    std::ranges::shuffle(group, random);
    const int size = 1 + below(ranks);
    group.resize(size);
    const auto pattern = static_cast<Pattern>(seed % 3);

    Cost expected = 0;
    for (int from = 0; from < size; ++from) {
      for (int to = 0; to < size; ++to) {
        const int tier =
            cluster.tier_between(pods[group[from] / task_size], pods[group[to] / task_size]);
        if (tier >= 0 && sends(pattern, from, to, size)) expected += 7 * cluster.tiers()[tier].cost;
      }
    }
    const Job job{.ranks = ranks, .traffic = {{"t", ListedGroups{pattern, {group}, 7}}}};
    const TrafficSplit traffic = evaluate(cluster, job, in_pods(pods, task_size)).traffic;
    EXPECT_EQ(traffic.cost, expected) << "seed " << seed;
    EXPECT_EQ(traffic.total(), total_bytes(job)) << "seed " << seed;
  }
}

// A loop over its 10^12 pairs would never end.
TEST(Evaluate, OneGroupOfAMillionRanksIsCounted) {
  constexpr int kRanks = 1 << 20;
  std::vector<Pod> pods = {{.name = "a"}, {.name = "b"}};
  Placement placement{.ranks_per_node = 1024};
  for (int task = 0; task < 1024; ++task) {
    pods[task % 2].nodes.push_back({std::to_string(task), 1024, 1024});
    placement.nodes.push_back({task % 2, task / 2});
  }
  const Job job{.ranks = kRanks,
                .traffic = {{"all", MeshGroups{Pattern::kAllToAll, kRanks, 1, 1}}}};
  EXPECT_EQ(evaluate(Cluster({{"pod", 1}}, pods), job, placement).traffic.cost,
            Cost{kRanks} * kRanks / 2);
}

TEST(Evaluate, ACostThatWouldOverflowIsRefused) {
  const Job job{.ranks = 2, .traffic = {{"t", Flows{{0, 1, kMaxCost}}}}};
  EXPECT_EQ(evaluate(tree(), job, in_pods({0, 1}, 1)).traffic.cost, kMaxCost);
  EXPECT_THAT(error_of([&] { return evaluate(tree(), job, in_pods({0, 2}, 1)); }),
              HasSubstr("overflow"));
}

std::string objection(const Job& job, const Placement& placement) {
  return error_of([&] { check_feasible(tree(), job, placement); });
}

TEST(Feasibility, AShortLastTaskTakesOnlyItsOwnRanks) {
  EXPECT_NO_THROW(check_feasible(tree(), {.ranks = 4}, in_pods({0, 0}, 3)));
  EXPECT_EQ(objection({.ranks = 5}, in_pods({0, 0}, 3)),
            "nodes[1]: node 'n0' has 4 free devices, but is given 5 ranks");
}

TEST(Feasibility, EachOtherFaultIsNamed) {
  const Job job{.ranks = 8, .ranks_per_node = 4};
  EXPECT_THAT(objection(job, in_pods({0}, 4)), HasSubstr("lists 1 node, but needs 2"));
  EXPECT_THAT(objection(job, in_pods({0, 1, 2, 3}, 2)),
              HasSubstr("2 in the placement but 4 in the job"));
  EXPECT_THAT(objection(job, in_pods({0, 1}, 0)), HasSubstr("at least 1"));
  EXPECT_THAT(objection(job, in_pods({0, 9}, 4)), HasSubstr("no node 0 in Pod 9"));
  EXPECT_THAT(objection(job, in_pods({0, 8}, 4)), HasSubstr("'n8' is in fabric 'far'"));
}

}  // namespace
}  // namespace podfit
