#include <fmt/format.h>
#include <gmock/gmock.h>

#include "submit/cargo.hpp"
#include "submit/chooser.hpp"
#include "submit/constraint.hpp"

namespace podfit::detail::submit {
namespace {

using testing::ElementsAre;

/// From lines such as "nodes : 4".
SbatchOptions listed(const Words& options = {}) {
  std::string text = "sbatch: defined options\n";
  for (const std::string& option : options) text += fmt::format("sbatch: {}\n", option);
  return {{"sbatch", true, "", text + "sbatch: end of defined options\n"}, "gpu"};
}

/// Three blocks of four nodes, with a digit for each node's devices in use.
Snapshot three_blocks(std::string_view used) {
  Site site;
  std::string rows;
  for (int block = 0; block < 3; ++block) {
    site.topology += fmt::format("BlockName=b{0} BlockIndex={0} Nodes=n[{1}-{2}] BlockSize=4\n",
                                 block, 4 * block + 1, 4 * block + 4);
  }
  for (int node = 1; node <= 12; ++node) {
    rows += fmt::format("n{}|all*|mixed|1/63/0/64|gpu:8|gpu:{}|1000|0|{}|\n", node, used[node - 1],
                        node > 8 ? "fast" : "(null)");
  }
  return {site, rows};
}

/// Heavy pairs of tasks.
SharedJob pairs(int tasks, int task_size = 8) {
  const MeshGroups mesh{Pattern::kAllToAll, 2, tasks * task_size / 2, 1000};
  return SharedJob({.job = Job{tasks * task_size, task_size, {{"ep", mesh}}}});
}

TEST(Constraint, FollowsSlurmsGrammar) {
  EXPECT_TRUE(meets("a,b", "a&b"));
  EXPECT_FALSE(meets("a,bb", "a&b"));
  EXPECT_FALSE(meets("a", "a|b&c"));
  EXPECT_TRUE(meets("a", "a|(b&c)"));
  EXPECT_TRUE(meets("(null)", "[a*2&b*4]"));
  EXPECT_THAT(alternatives_of("x&[a|(b|c)]"), ElementsAre("x&(a)", "x&((b|c))"));
}

TEST(SbatchOptions, OnlyWhatTheUserLeftOpenIsAdded) {
  EXPECT_THAT(listed({"gres : gres:nvme:1"}).completion({2, 8}),
              ElementsAre("--nodes=2", "--ntasks-per-node=8", "--gres=gpu:8,nvme:1"));
  const SbatchOptions own = listed({"gres : gres/gpu:h100:8", "ntasks-per-node : 1"});
  EXPECT_THAT(own.completion({2, 8, 2}), ElementsAre("--nodes=2", "--segment=2"));
  EXPECT_EQ(own.typed_resource(), "gpu:h100");
}

TEST(SbatchOptions, RequeueClashesOnlyWithoutAFollower) {
  EXPECT_THROW(listed({"requeue : requeue"}).refuse_clashes(false), InputError);
  EXPECT_NO_THROW(listed({"requeue : requeue"}).refuse_clashes(true));
  EXPECT_NO_THROW(listed({"requeue : no-requeue"}).refuse_clashes(false));
}

TEST(Chooser, TheSegmentIsTheCheapestNowOrElseOnTheEmptyClusterAndTheLargerOnATie) {
  Solver solver(1);
  const SbatchOptions asked = listed();
  const Chooser chooser(solver, pairs(4), {}, asked);
  const Snapshot scattered = three_blocks("880088808800");
  EXPECT_EQ(chooser.shape(scattered, 4), (Shape{4, 8, 2}));
  EXPECT_EQ(hostlist_of(chooser.nodes(scattered, {4, 8, 2})), "n[3-4,11-12]");
  EXPECT_THROW(static_cast<void>(chooser.nodes(scattered, {4, 8, 4})), NoFitError);
  EXPECT_EQ(chooser.shape(three_blocks("880000008800"), 4).segment, 4);
  EXPECT_EQ(chooser.shape(three_blocks("800088808888"), 4).segment, 1);
  EXPECT_EQ(chooser.shape(three_blocks("888888888888"), 4).segment, 4);
}

TEST(Chooser, SmallTasksShareNodesUnlessOnlyPartsOfNodesAreFree) {
  Solver solver(1);
  const SbatchOptions asked = listed();
  const Chooser chooser(solver, pairs(4, 4), {}, asked);
  EXPECT_EQ(chooser.shape(three_blocks("000000000000"), {}), (Shape{2, 8}));
  EXPECT_EQ(chooser.shape(three_blocks("444444444444"), {}), (Shape{4, 4}));
}

TEST(Chooser, AConstraintBoundsWhatCanEverFit) {
  Solver solver(1);
  const SbatchOptions asked = listed({"constraint : fast"});
  const Snapshot idle = three_blocks("000000000000");
  EXPECT_EQ(hostlist_of(Chooser(solver, pairs(4), {}, asked).nodes(idle, {4, 8})), "n[9-12]");
  EXPECT_THROW(static_cast<void>(Chooser(solver, pairs(6), {}, asked).shape(idle, {})), NoFitError);
}

TEST(Chooser, NodesThatOthersHaveJustPinnedAreTheLastResort) {
  Solver solver(1);
  const SbatchOptions asked = listed();
  const Chooser chooser(solver, pairs(4), {}, asked);
  Snapshot snapshot = three_blocks("000000000000");
  const NodeSet first = nodes_in("n[1-4]");
  EXPECT_FALSE(snapshot.note_claims("Resources|4|n[1-4]|\nNone|4||\nNone|4||n12\n", first));
  EXPECT_TRUE(snapshot.note_claims("None|4|n[1-4]|\nNone|4||n[1-4,9-12]\n", first));
  EXPECT_EQ(hostlist_of(chooser.nodes(snapshot, {4, 8})), "n[9-12]");
  EXPECT_TRUE(snapshot.note_claims("None|1|n[2-|\nNone|1|n9|\n", {"n9"}));
  EXPECT_EQ(chooser.nodes(snapshot, {4, 8}).size(), 4);
}

TEST(Cargo, EveryPresetIsOrderedAsPlaceWouldOrderIt) {
  Solver solver(1);
  const Snapshot idle = three_blocks("000000000000");
  const NodeSet allocation = nodes_in("n[1-3,5]");
  const auto offered = std::make_shared<Cluster>(offering(idle.cluster(), allocation, 8));
  for (const std::string_view name : preset_names()) {
    const JobSpec spec{.job = ModelJob{.model = *find_preset(name),
                                       .ranks = 32,
                                       .ranks_per_node = 8,
                                       .parallel = {.pp = 2, .etp = 1},
                                       .global_batch = 64,
                                       .seq_len = 1024}};
    const Order order =
        order_allocation(solver, pack_cargo(spec, idle.cluster(), 8), {}, allocation, "");
    EXPECT_EQ(order.cost, run(solver, place_call(offered, SharedJob(spec))).cost()) << name;
    EXPECT_EQ(NodeSet(order.nodes.begin(), order.nodes.end()), allocation);
  }
}

}  // namespace
}  // namespace podfit::detail::submit
