#include "search/node_groups.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "graph/task_graph.hpp"
#include "podfit/joint.hpp"
#include "podfit/solver.hpp"
#include "support/random_cases.hpp"

namespace podfit {
namespace {

/// Nodes n0, n1, ... of 8 devices, with these free.
Pod pod_with_free(const std::vector<int>& free) {
  Pod made{"pod"};
  for (const int devices : free)
    made.nodes.push_back({"n" + std::to_string(made.nodes.size()), 8, devices});
  return made;
}

Cluster lone_pod(const std::vector<int>& free) {
  return {{{"pod"}}, {pod_with_free(free)}};
}

Bytes between_nodes(const Job& job, const Placement& placement) {
  const auto tasks = detail::graph::build_task_graph(job, placement.ranks_per_node).listed();
  Bytes bytes = 0;
  for (int task = 0; task < tasks.size(); ++task) {
    for (const detail::Edge& edge : tasks.edges(task)) {
      if (edge.to < task && placement.nodes[edge.to] != placement.nodes[task]) bytes += edge.weight;
    }
  }
  return bytes;
}

/// Cliques of `size` ranks that lie far apart, joined by rings that send one byte a rank.
Job strided_cliques(int cliques, int size) {
  return {cliques * size,
          1,
          {{"heavy", MeshGroups{Pattern::kAllToAll, size, cliques, 1000}},
           {"light", MeshGroups{Pattern::kRing, cliques, 1, 1}}}};
}

TEST(NodeGroups, OnlyTheLightTrafficLeavesANode) {
  for (const int nodes : {4, 1024}) {
    const Job job = strided_cliques(nodes, 8);
    const Placement placement = Solver(1).place(lone_pod(std::vector(nodes, 8)), job).placement;
    EXPECT_EQ(between_nodes(job, placement), job.ranks);
  }
}

TEST(NodeGroups, SlotsStayEmptyWhereThatKeepsGroupsWhole) {
  const Job job = strided_cliques(4, 5);
  const Placement placement = Solver(1).place(lone_pod({7, 3, 6, 8, 2, 5}), job).placement;
  EXPECT_EQ(between_nodes(job, placement), job.ranks);
}

TEST(NodeGroups, AGroupGathersAtItsPin) {
  const Job job = strided_cliques(4, 8);
  const Placement placement =
      Solver(1).place(lone_pod({8, 8, 8, 8, 8}), job, {.rules = {.pins = {{6, "n4"}}}}).placement;
  EXPECT_EQ(placement.nodes[6].node, 4);
  EXPECT_EQ(between_nodes(job, placement), job.ranks);
}

TEST(NodeGroups, RanksStayInOrderForATrifle) {
  const Cluster cluster = lone_pod(std::vector(64, 8));
  for (const int wide : {64, 256}) {
    const Job job{512,
                  1,
                  {{"heavy", MeshGroups{Pattern::kAllToAll, wide, 1, 1000}},
                   {"light", MeshGroups{Pattern::kRing, 2, 4, 10}},
                   {"far", MeshGroups{Pattern::kRing, 2, 32, 20}}}};
    EXPECT_TRUE(std::ranges::is_sorted(Solver(1).place(cluster, job).placement.nodes));
  }
}

TEST(NodeGroups, FewerBytesThatTakeLongerAreRefused) {
  const auto is_regrouped = [](Flows late) {
    const Job job{8,
                  1,
                  {{"early", Flows{{0, 1, 600}, {2, 3, 600}}},
                   {"tight", Flows{{4, 5, 9000}, {6, 7, 9000}}},
                   {"late", std::move(late)}}};
    return !std::ranges::is_sorted(Solver(1).place(lone_pod({2, 2, 2, 2}), job).placement.nodes);
  };
  EXPECT_TRUE(is_regrouped({{0, 2, 1000}, {1, 3, 1000}}));
  EXPECT_FALSE(is_regrouped({{0, 2, 1000}, {1, 3, 1000}, {4, 6, 1000}, {5, 7, 1000}}))
      << "the late flows wait for other nodes anyway";
}

TEST(NodeGroups, AStartThatCostsNoMoreIsKeptAsItIs) {
  const Cluster cluster = lone_pod({8, 8, 8, 8});
  const Job job = strided_cliques(4, 8);
  const Placement start = Solver(1).place(cluster, job, {.policy = Policy::kFirstFit}).placement;
  EXPECT_GT(between_nodes(job, start), job.ranks);
  EXPECT_EQ(Solver(1).place(cluster, job, {.start = start}).placement, start);
}

TEST(NodeGroups, NoNodeOfAnotherModelOrOutsideTheAllocationIsTaken) {
  const Job job = strided_cliques(1, 8);
  Pod mixed = pod_with_free({5, 5, 8});
  const Placement given =
      Solver(1).place({{{"pod"}}, {mixed}}, job, {.rules = {.nodes = {"n0", "n1"}}}).placement;
  EXPECT_LT(std::ranges::max(given.nodes).node, 2);
  mixed.nodes[2].traits = std::make_shared<NodeTraits>(NodeTraits{.gpu_model = "other"});
  EXPECT_LT(std::ranges::max(Solver(1).place({{{"pod"}}, {mixed}}, job).placement.nodes).node, 2);
}

TEST(NodeGroups, JointJobsAreGroupedToo) {
  const Job job = strided_cliques(2, 8);
  const std::vector<Tenant> tenants = {{&job}, {&job}};
  for (const Placement& placement :
       Solver(1).place_jointly(lone_pod({8, 8, 8, 8}), tenants).placements) {
    EXPECT_EQ(between_nodes(job, placement), job.ranks);
  }
}

TEST(NodeGroups, EveryTaskKeepsItsPodAndNoMoreBytesLeaveNodes) {
  detail::ThreadPool one(1);
  detail::ThreadPool three(3);
  int improved = 0;
  for (int seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    const auto [cluster, job] = random_case(seed, {40, 20});
    const Placement before = Solver(1).place(cluster, job, {.policy = Policy::kBestFit}).placement;
    Rules rules;
    if (seed % 2 == 0) rules.pins = {{0, cluster.node(before.nodes.front()).name}};
    const auto [in_order, by_traffic] =
        detail::search::find_node_groups(cluster, job, rules, before, one);
    EXPECT_EQ(detail::search::find_node_groups(cluster, job, rules, before, three).by_traffic,
              by_traffic);
    for (const Placement& after : {in_order, by_traffic}) {
      EXPECT_NO_THROW(check_feasible(cluster, job, after));
      EXPECT_TRUE(broken_rules(cluster, job, rules, after).empty());
      EXPECT_TRUE(std::ranges::equal(after.nodes, before.nodes, {}, &NodeId::pod, &NodeId::pod));
    }
    EXPECT_LE(between_nodes(job, in_order), between_nodes(job, before));
    EXPECT_LE(between_nodes(job, by_traffic), between_nodes(job, in_order));
    improved += between_nodes(job, by_traffic) < between_nodes(job, before) ? 1 : 0;
  }
  EXPECT_GT(improved, 20);
}

}  // namespace
}  // namespace podfit
