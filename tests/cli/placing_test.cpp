#include <gmock/gmock.h>

#include <string>

#include "cli/run.hpp"

namespace podfit {
namespace {

using testing::HasSubstr;
using testing::Not;

class Placing : public CliTest {
 protected:
  void SetUp() override {
    CliTest::SetUp();
    folder.write("strided.json", R"({"ranks": 32, "ranks_per_node": 2, "traffic": [
        {"name": "dp", "pattern": "ring", "size": 4, "stride": 8, "bytes": 1000},
        {"name": "tp", "pattern": "all-to-all", "size": 8, "stride": 1, "bytes": 1}]})");
  }

  /// Two Pods of so many free nodes of eight devices.
  void write_cluster(int nodes) {
    const std::string range = "[1-" + std::to_string(nodes) + "]";
    folder.write("pods.json", R"({"devices_per_node": 8, "pods": [{"name": "a", "nodes": "a)" +
                                  range + R"("}, {"name": "b", "nodes": "b)" + range + R"("}]})");
  }

  static Cost cost_of(const std::string& line) {
    return json_of(line).root().at("cost").integer(0, kMaxCost);
  }

  const std::string strided = "place --cluster pods.json --job strided.json";
};

TEST_F(Placing, AFullClusterIsLaunchedAtNoMoreThanABaselinesCost) {
  write_cluster(2);
  EXPECT_EQ(run(strided + " --format torchrun").status, 0);
  EXPECT_LT(cost_of(strided), cost_of(strided + " --in-order"));
  EXPECT_LE(cost_of(strided + " --in-order"), cost_of(strided + " --policy first-fit"));
}

TEST_F(Placing, OnlySlurmsBlockRuleReportsASegmentAndItCountsNodes) {
  write_cluster(2);
  EXPECT_THAT(output_of(strided + " --policy slurm-block --format json"),
              HasSubstr(R"("segment": 2,)"));
  EXPECT_THAT(output_of(strided + " --format json"), Not(HasSubstr("segment")));
}

TEST_F(Placing, SpareNodesMakeRankOrderFree) {
  folder.write("pods.json", R"({"devices_per_node": 8, "pods": [
      {"name": "a", "nodes": "a[1-4]", "free_devices": {"a[1-4]": 6}},
      {"name": "b", "nodes": "b[1-4]", "free_devices": {"b[1-4]": 5}}]})");
  EXPECT_EQ(run(strided + " --format torchrun").status, 0);
  EXPECT_EQ(cost_of(strided + " --in-order"), cost_of(strided));
}

TEST_F(Placing, RulesThatForbidRankOrderGetAdvice) {
  write_cluster(2);
  expect_refusal(strided + " --keep dp --format torchrun", "fewer rules or whole-node tasks");
}

// Rank 0's expert group takes two nodes, and Pod b has just one to spare.
TEST_F(Placing, BestFitTearsNoHeavyGroupToMakeWayForAPin) {
  folder.write("pods.json", R"({"devices_per_node": 4, "pods": [
      {"name": "a", "nodes": "a[1-6]"}, {"name": "b", "nodes": "b[1-5]"}]})");
  folder.write("experts.json", R"({"ranks": 40, "traffic": [
      {"name": "ep", "pattern": "all-to-all", "size": 8, "stride": 1, "bytes": 1000},
      {"name": "dp", "pattern": "ring", "size": 5, "stride": 8, "bytes": 1}]})");
  EXPECT_LT(cost_of("place --cluster pods.json --job experts.json --pin 0=b1 --policy best-fit"),
            1000);
}

TEST_F(Placing, AProofAgainstSeveralJobsNamesNoOrder) {
  folder.write("pods.json",
               R"({"devices_per_node": 7, "pods": [{"name": "a", "nodes": "a[1-2]"}]})");
  folder.write("fours.json", R"({"ranks": 8, "ranks_per_node": 4, "traffic": []})");
  folder.write("twos.json", R"({"ranks": 6, "ranks_per_node": 2, "traffic": []})");
  expect_refusal("place --cluster pods.json --job fours.json --job twos.json",
                 "proven impossible: the free nodes cannot hold all their tasks at once\n", 3);
}

TEST_F(Placing, AReplayNamesJobsWithNoDevicesOnce) {
  write_cluster(2);
  const std::string out =
      run("replay --cluster pods.json --trace data/traces/sacct.txt --policy first-fit").out;
  ASSERT_THAT(out, HasSubstr("no devices"));
  EXPECT_EQ(out.find("no devices"), out.rfind("no devices"));
}

TEST_F(Placing, BenchNamesNoWorstCaseForAMethodThatIsNeverBeaten) {
  output_of("generate --out cases/only --ranks 1024");
  const std::string out = run("bench --cases cases --effort fast --policy search").out;
  ASSERT_THAT(out, HasSubstr("Above a baseline counts"));
  EXPECT_THAT(out.substr(out.find("The tail")), Not(HasSubstr("only")));
}

}  // namespace
}  // namespace podfit
