#include <gmock/gmock.h>

#include <set>

#include "controller/world.hpp"

namespace podfit::detail::controller {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;
using testing::UnorderedElementsAre;

TEST(Planner, AGangIsReleasedWholeOrWaitsWithoutSearchingAgain) {
  World world(2, 3);
  world.add_job("a", 4);
  world.add_job("b", 3);
  world.pass();
  EXPECT_THAT(world.nodes("a"), Each(Not(IsEmpty())));
  EXPECT_THAT(world.events["b"], StartsWith("Waiting"));
  const int searches = world.searches;
  world.pass();
  EXPECT_THAT(world.nodes("b"), Each(IsEmpty()));
  EXPECT_EQ(world.searches, searches);
}

TEST(Planner, ARecordHoldsItsNodesAndAHalfReleasedGangIsFinished) {
  for (const int released : {0, 2}) {
    World world(2, 3);
    world.add_job("b", 4);
    world.pass(released);
    const auto recorded = read_record(*world.state.jobs.at("b")).nodes;
    world.add_job("a", 3);
    world.pass();
    EXPECT_EQ(world.nodes("b"), recorded);
    EXPECT_THAT(world.nodes("a"), Each(IsEmpty()));
    EXPECT_THAT(world.events["b"], StartsWith("Placed"));
  }
}

TEST(Planner, ATamperedRecordGivesNoNodeTwice) {
  for (const int released : {0, 1}) {
    for (const char* text : {"{", R"({"nodes": ["n3"]})", R"({"nodes": ["n3", "n3", "n3"]})",
                             R"({"nodes": ["x", "n0", "y"]})"}) {
      World world(2, 2);
      world.occupy("n0", 1);
      world.add_job("a", 3);
      world.pass(released);
      World::edit(world.state.jobs, "a", [&](JobObject& job) { job.placement = text; });
      world.pass();
      EXPECT_THAT(world.nodes("a"), UnorderedElementsAre("n1", "n2", "n3"))
          << text << world.events["a"];
      EXPECT_EQ(read_record(*world.state.jobs.at("a")).nodes, world.nodes("a"));
    }
  }
}

TEST(Planner, ASoundRecordOfAnotherProgramHoldsButACopiedOneDoesNot) {
  World world(1, 3);
  world.add_job("old", 2);
  world.pass();
  const auto copied = world.state.jobs.at("old")->placement;
  world.state.jobs.clear();
  world.state.pods.clear();
  world.add_job("a", 2);
  world.add_job("b", 2);
  World::edit(world.state.jobs, "a", [&](JobObject& job) { job.placement = copied; });
  World::edit(world.state.jobs, "b",
              [](JobObject& job) { job.placement = R"({"nodes": ["n2", "n0"]})"; });
  world.pass();
  EXPECT_THAT(world.nodes("b"), ElementsAre("n2", "n0"));
  EXPECT_FALSE(world.state.jobs.at("a")->placement);
}

TEST(Planner, ABrokenAnnotationLeavesNoGangHalfReleased) {
  World world(1, 3);
  world.add_job("a", 3);
  world.pass(1);
  World::edit(world.state.jobs, "a", [](JobObject& job) { job.job = "{"; });
  world.pass();
  EXPECT_THAT(world.nodes("a"), UnorderedElementsAre("n0", "n1", "n2"));
}

TEST(Planner, NoRoomForARecordLeavesNoGangHalfReleased) {
  World world(1, 3);
  world.add_job("a", 3);
  world.pass(1);
  World::edit(world.state.jobs, "a", [](JobObject& job) {
    job.placement.reset();
    job.other_annotation_bytes = 256 << 10;
  });
  world.pass();
  EXPECT_THAT(world.nodes("a"), UnorderedElementsAre("n0", "n1", "n2"));
}

TEST(Planner, AReplacementReusesItsNodeWhichIsHeldMeanwhile) {
  World world(1, 2);
  world.add_job("a", 2);
  world.pass();
  const auto before = world.nodes("a");
  world.state.pods.erase("a-1");
  world.add_job("b", 1);
  world.pass();
  world.replace_pod("a", 1);
  world.pass();
  EXPECT_EQ(world.nodes("a"), before);
  EXPECT_THAT(world.nodes("b"), Each(IsEmpty()));
}

TEST(Planner, ASmallTaskLeavesItsNodeWhileItsNeighbourStays) {
  World world(2, 2);
  world.add_job("a", 2, 4);
  world.pass();
  const auto before = world.nodes("a");
  ASSERT_EQ(before[0], before[1]);
  world.replace_pod("a", 1);
  world.occupy(before[1], 1);
  world.pass();
  EXPECT_THAT(world.nodes("a"), ElementsAre(before[0], Not(testing::AnyOf(before[0], ""))));
  EXPECT_THAT(world.events["a"], StartsWith("Repaired"));
}

TEST(Planner, ARepairNeedsNeitherADeletedNodeNorAFinishedIndex) {
  World world(1, 3);
  world.add_job("a", 3);
  world.pass();
  const auto before = world.nodes("a");
  World::edit(world.state.jobs, "a", [](JobObject& job) { job.finished_indexes = "0,"; });
  world.state.pods.erase("a-0");
  world.state.nodes.erase(before[2]);
  world.replace_pod("a", 2);
  world.pass();
  EXPECT_THAT(world.nodes("a"), ElementsAre("", before[1], before[0])) << world.events["a"];
}

TEST(Planner, OnlyAJobThatCanFitAndHasWaitedBlocksOthers) {
  World world(1, 4);
  world.occupy("n0", 8);
  world.add_job("a-never", 5);
  world.now += Seconds(301);
  world.add_job("b-large", 4);
  world.add_job("c", 1);
  world.pass();
  EXPECT_THAT(world.nodes("c"), Each(Not(IsEmpty())));
  World::edit(world.state.pods, "c-0", [&](PodObject& pod) { pod.node = world.nodes("c")[0]; });
  world.now += Seconds(301);
  world.add_job("d", 1);
  world.add_job("e-urgent", 1);
  World::edit(world.state.pods, "e-urgent-0", [](PodObject& pod) { pod.priority = 1; });
  world.pass();
  EXPECT_THAT(world.events["d"], HasSubstr("b-large goes first"));
  EXPECT_THAT(world.nodes("e-urgent"), Each(Not(IsEmpty())));
}

TEST(Planner, AJobBehindABlockerIsToldItsOwnCause) {
  World world(1, 3);
  world.occupy("n0", 8);
  world.add_job("a", 3);
  world.add_job("b", 1, 8, R"({"rules": {"nodes": "n0"}})");
  world.now += Seconds(301);
  world.pass();
  EXPECT_THAT(world.events["b"], AllOf(HasSubstr("no room now"), HasSubstr("rules out 2 nodes")));
}

TEST(Planner, APlacementsEventGivesItsPodsAndCost) {
  World world(1, 2);
  world.add_job("a", 2);
  world.pass();
  EXPECT_THAT(world.events["a"], testing::ContainsRegex("in 1 Pod, at a cost of [0-9]+$"));
}

TEST(Planner, ABlockedRepairPointsToTheOptions) {
  World world(2, 2);
  world.add_job("a", 2, 8, R"({"rules": {"within": "leaf"}})");
  world.pass();
  world.state.nodes.erase(world.nodes("a")[1]);
  world.replace_pod("a", 1);
  world.pass();
  EXPECT_THAT(world.events["a"],
              AllOf(HasSubstr("the rule is in podfit.io/options"), Not(HasSubstr("forget")),
                    Not(HasSubstr("moves")), Not(HasSubstr("remember"))));
}

TEST(Planner, ARepairSaysThatItDropsAPin) {
  for (const bool is_deleted : {false, true}) {
    World world(1, 3);
    world.add_job("a", 2, 8, R"({"rules": {"pins": {"0": "n0"}, "nodes": "n[0-2]"}})");
    world.pass();
    World::edit(world.state.nodes, "n0",
                [](NodeObject& node) { node.taints = {{"down", "", "NoExecute"}}; });
    if (is_deleted) world.state.nodes.erase("n0");
    world.replace_pod("a", 0);
    world.pass();
    EXPECT_THAT(world.events["a"],
                AllOf(StartsWith("Repaired"), HasSubstr("is dropped"), Not(HasSubstr("--"))));
  }
}

TEST(Planner, AJobThatCanNeverFitIsToldWhatRulesNodesOut) {
  World world(1, 3);
  World::edit(world.state.nodes, "n0",
              [](NodeObject& node) { node.taints = {{"down", "", "NoExecute"}}; });
  world.add_job("cpu", 1);
  World::edit(world.state.pods, "cpu-0",
              [](PodObject& pod) { pod.spec.requests["cpu"] = 65 * kWholeUnit; });
  world.add_job("selector", 1);
  World::edit(world.state.pods, "selector-0",
              [](PodObject& pod) { pod.spec.constraints.selector["a"] = "b"; });
  world.add_job("large", 1, 16);
  world.add_job("failed", 1, 8, R"({"rules": {"nodes": "n0"}})");
  world.add_job("unknown", 1, 8, R"({"rules": {"nodes": "n[1,7]"}})");
  world.pass();
  EXPECT_THAT(world.events["cpu"], HasSubstr("2 nodes with too little 'cpu'"));
  EXPECT_THAT(world.events["selector"], HasSubstr("3 nodes outside the pods' node selector"));
  EXPECT_THAT(world.events["large"], HasSubstr("2 nodes with too little 'nvidia.com/gpu'"));
  EXPECT_THAT(world.events["failed"], AllOf(HasSubstr("1 node with the untolerated taint 'down'"),
                                            HasSubstr("'nodes' rules out 2 nodes")));
  EXPECT_THAT(world.events["unknown"],
              AllOf(StartsWith("InvalidJob"), HasSubstr("'n7' is not a node")));
}

TEST(Planner, AnUnknownAnnotationIsInvalidButLeavesNoGangHalfReleased) {
  const formats::JsonDocument misspelt(
      R"({"metadata": {"annotations": {"podfit.io/option": "{}", "podfit.io/job": "", "x/y": ""}},
          "spec": {"template": {"spec": {}}}})",
      "job");
  World world(1, 3);
  world.add_job("begun", 2);
  world.pass(1);
  world.add_job("new", 1);
  for (const char* name : {"begun", "new"}) {
    World::edit(world.state.jobs, name, [&](JobObject& job) {
      job.unknown_annotation = read_job_object(misspelt.root()).unknown_annotation;
    });
  }
  world.pass();
  EXPECT_THAT(world.nodes("begun"), Each(Not(IsEmpty())));
  EXPECT_THAT(world.nodes("new"), Each(IsEmpty()));
  EXPECT_THAT(world.events["new"],
              AllOf(StartsWith("InvalidJob"), HasSubstr("did you mean 'podfit.io/options'")));
}

TEST(Planner, APodThatStaysUnboundIsDeleted) {
  World world(1, 2);
  world.add_job("a", 2);
  world.pass();
  World::edit(world.state.pods, "a-0", [&](PodObject& pod) { pod.node = world.nodes("a")[0]; });
  world.pass();
  world.now += Seconds(59);
  world.pass();
  EXPECT_EQ(world.state.pods.size(), 2);
  world.now += Seconds(1);
  world.pass();
  EXPECT_THAT(world.state.pods, ElementsAre(testing::Key("a-0")));
}

TEST(Planner, AnUnboundPodOfAnUngatedJobHoldsNoNode) {
  World world(1, 1);
  world.add_job("stuck", 1);
  world.pass();
  World::edit(world.state.jobs, "stuck", [](JobObject& job) { job.pod_template.gates.clear(); });
  world.add_job("b", 1);
  world.pass();
  EXPECT_THAT(world.nodes("b"), ElementsAre("n0"));
}

TEST(Planner, AnotherGateHoldsAJobAndSuspensionDropsItsRecord) {
  World world(1, 4);
  world.add_job("a", 2);
  world.add_job("b", 2);
  World::edit(world.state.pods, "a-1",
              [](PodObject& pod) { pod.spec.gates.emplace_back("other"); });
  world.pass();
  EXPECT_THAT(world.nodes("a"), Each(IsEmpty()));
  ASSERT_TRUE(world.state.jobs.at("b")->placement);
  World::edit(world.state.jobs, "b", [](JobObject& job) { job.is_suspended = true; });
  world.pass();
  EXPECT_FALSE(world.state.jobs.at("b")->placement);
}

TEST(Planner, TheRuleOfNodesFreesNoBusyNode) {
  World world(1, 4);
  world.occupy("n0", 8);
  world.add_job("a", 2, 8, R"({"rules": {"nodes": "n[0-1]"}})");
  world.add_job("b", 2, 8, R"({"rules": {"nodes": "n[0,2-3]"}})");
  world.pass();
  EXPECT_THAT(world.nodes("a"), Each(IsEmpty()));
  EXPECT_THAT(world.nodes("b"), UnorderedElementsAre("n2", "n3"));
}

TEST(Planner, ARecordShrinksToFitBesideOtherAnnotations) {
  World world(1, 4);
  world.add_job("a", 2);
  world.add_job("b", 2);
  World::edit(world.state.jobs, "a",
              [](JobObject& job) { job.other_annotation_bytes = (256 << 10) - 200; });
  World::edit(world.state.jobs, "b",
              [](JobObject& job) { job.other_annotation_bytes = (256 << 10) - 20; });
  world.pass();
  EXPECT_EQ(read_record(*world.state.jobs.at("a")).nodes, world.nodes("a"));
  EXPECT_THAT(world.events["b"], HasSubstr("256 KiB"));
  EXPECT_THAT(world.nodes("b"), Each(IsEmpty()));
}

}  // namespace
}  // namespace podfit::detail::controller
