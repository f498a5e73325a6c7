#include <fmt/format.h>

#include <fstream>
#include <utility>

#include "cli/run.hpp"
#include "podfit/call.hpp"
#include "podfit/circuits.hpp"
#include "podfit/survey.hpp"

namespace podfit {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kOpticalModel =
    " --cluster data/clusters/optical.json --model Mixtral-8x7B --ranks 128 --global-batch 256 "
    "--seq-len 4096 --pp 4 --ep 8";
constexpr std::string_view kTriangle = " --cluster triangle.json --job ring.json";

/// A ring over three Pods of one node, in which each sends 9 GB, a second's worth for one port.
class CircuitsCommand : public CliTest {
 protected:
  void SetUp() override {
    CliTest::SetUp();
    write_triangle(2);
    write_file("ring.json", R"({"ranks": 3, "traffic": [
        {"name": "dp", "pattern": "ring", "size": 3, "stride": 1, "bytes": 9000000000}]})");
  }

  static void write_triangle(int ports) {
    write_file("triangle.json", fmt::format(R"({{"devices_per_node": 1,
        "optical": {{"ports": {}, "port_rate": 10, "reconfigure_ms": 25}},
        "pods": [{{"name": "a", "nodes": "x"}}, {{"name": "b", "nodes": "y"}},
                 {{"name": "c", "nodes": "z"}}]}})",
                                            ports));
  }

  static std::string evaluating(std::string_view slots) {
    write_file("given.json", fmt::format(R"({{"nodes": ["x", "y", "z"], "slots": {}}})", slots));
    return fmt::format("evaluate{} --placement given.json", kTriangle);
  }

  static double seconds_of(const std::string& line) {
    return json_of(line).root().at("iteration_seconds").number();
  }
};

TEST_F(CircuitsCommand, BeatsItsBaselinesAndEvaluateAgrees) {
  const auto found = json_of(fmt::format("circuits{} --effort fast --out c.json", kOpticalModel));
  const double seconds = found.root().at("iteration_seconds").number();
  EXPECT_EQ(found.root().at("time_estimate").at("iteration_seconds").number(), seconds);
  EXPECT_LE(found.root().at("lower_bound_seconds").number(), seconds);
  EXPECT_EQ(seconds_of(fmt::format("evaluate{} --placement c.json", kOpticalModel)), seconds);
  for (const std::string_view name : kCircuitBaselineNames) {
    const double baseline = found.root().at("baselines").at(name).number();
    EXPECT_LE(seconds, baseline);
    EXPECT_EQ(seconds_of(fmt::format("circuits{} --policy {}", kOpticalModel, name)), baseline);
  }
  const auto fixed = json_of(
      fmt::format("circuits{} --effort fast --placement c.json --max-slots 1", kOpticalModel));
  EXPECT_TRUE(fixed.root().at("nodes").equals(found.root().at("nodes")));
  EXPECT_EQ(fixed.root().at("slots").elements().size(), 1U);
}

TEST_F(CircuitsCommand, EvaluateTimesSlotsOrElseAPacketSwitch) {
  EXPECT_NEAR(
      seconds_of(evaluating(
          R"([{"seconds": 1, "circuits": [["a", "b", 1], ["b", "c", 1], ["a", "c", 1]]}])")),
      1, 1e-3);
  const auto switched = json_of(evaluating("null"));
  EXPECT_NEAR(switched.root().at("time_estimate").at("iteration_seconds").number(), 0.5, 1e-3);
}

TEST_F(CircuitsCommand, AnInvalidScheduleIsBadInput) {
  const auto one_slot = [](std::string_view circuits) {
    return evaluating(fmt::format(R"([{{"seconds": 1, "circuits": [{}]}}])", circuits));
  };
  expect_refusal(one_slot(R"(["a", "q", 1])"),
                 "given.json: slots[0].circuits[0][1]: the cluster has no Pod 'q'");
  expect_refusal(one_slot(R"(["a", "b"])"), "slots[0].circuits[0]: must be two Pods and a count");
  expect_refusal(one_slot(R"(["a", "b", 3])"), "given.json: slots[0]: Pod 'a' has 2 ports");
  expect_refusal(one_slot(R"(["a", "b", 1])"), "given.json: a transfer of 'dp' has no path");
  expect_refusal(evaluating("[]"), "given.json: slots: must have from 1 to 64 slots");
}

TEST_F(CircuitsCommand, RefusesBadOptions) {
  expect_refusal(fmt::format("circuits{} --policy kueue", kTriangle), "--policy");
  expect_refusal(fmt::format("circuits{} --max-slots 65", kTriangle), "--max-slots");
}

TEST_F(CircuitsCommand, NeedsEnoughPorts) {
  write_triangle(1);
  expect_refusal(fmt::format("circuits{}", kTriangle), "too few ports", 3);
  write_triangle(0);
  expect_refusal(evaluating("null"), "has no ports");
  expect_refusal("circuits --cluster data/clusters/mixed.json --job data/jobs/stated.json",
                 "mixed.json: circuits need a cluster with the key 'optical'");
}

TEST_F(CircuitsCommand, WhatDoesNotUseSlotsSaysSo) {
  output_of(fmt::format("circuits{} --policy halving --out c.json", kOpticalModel));
  const CommandResult repaired = run(fmt::format(
      "repair{} --placement c.json --failed p0-n0 --effort fast --format json", kOpticalModel));
  EXPECT_EQ(repaired.status, 0);
  EXPECT_THAT(repaired.err, HasSubstr("drops any slots"));
  EXPECT_THAT(repaired.out, Not(HasSubstr("\"slots\"")));

  output_of(fmt::format("circuits{} --out ring-circuits.json", kTriangle));
  const auto cluster = std::make_shared<Cluster>(read_cluster("triangle.json"));
  const SharedJob job(read_job_spec("ring.json"));
  const Call call =
      evaluate_call(cluster, job, read_stored_placement("ring-circuits.json", *cluster, job));
  Solver solver(1);
  EXPECT_THAT(to_json(call, podfit::run(solver, call)), HasSubstr("one packet switch's"));
}

TEST_F(CircuitsCommand, TheTableAndTheReportShowOnlyTheCircuitsTime) {
  EXPECT_THAT(output_of(fmt::format("circuits{} --report r.html", kTriangle)),
              HasSubstr("Simulated 1.00 s an iteration"));
  const detail::formats::JsonDocument data = [] {
    std::string page;
    std::getline(std::ifstream("r.html"), page, '\0');
    const std::size_t start = page.find('{', page.find(R"(id="data")"));
    return detail::formats::JsonDocument(page.substr(start, page.find("</script>", start) - start),
                                         "r.html");
  }();
  EXPECT_EQ(data.root().at("circuits").at("slots").elements().at(0).at("triples").elements().size(),
            9U);
  EXPECT_FALSE(data.root().find("timeline"));
}

TEST_F(CircuitsCommand, PlanRanksByTheTimeOfEachLayoutsSlots) {
  const auto plan =
      json_of(fmt::format("plan{} --vpp 1 --cp 1 --top 2 --save plan", kOpticalModel));
  const auto layouts = plan.root().at("layouts").elements();
  ASSERT_EQ(layouts.size(), 2U);
  double before = 0;
  for (int number = 1; const auto& layout : layouts) {
    const double seconds = layout.at("iteration_seconds").number();
    EXPECT_LE(std::exchange(before, seconds), seconds);
    EXPECT_EQ(seconds_of(fmt::format("evaluate --cluster data/clusters/optical.json --job "
                                     "plan/job-{0}.json --placement plan/placement-{0}.json",
                                     number++)),
              seconds);
  }
}

TEST_F(CircuitsCommand, PlanCountsAggregatedBytesAsEvaluateDoes) {
  const auto plan = json_of(
      "plan --cluster data/clusters/optical.json --model Mixtral-8x7B --ranks 128 "
      "--global-batch 256 --seq-len 4096 --tp 2 --cp 1 --pp 2 --vpp 1 --ep 8 --top 1 "
      "--aggregation --save plan");
  const auto cost_with = [](std::string_view flags) {
    const auto found =
        json_of(fmt::format("evaluate --cluster data/clusters/optical.json --job plan/job-1.json "
                            "--placement plan/placement-1.json {}",
                            flags));
    return found.root().at("cost").number();
  };
  const auto best = plan.root().at("layouts").elements().at(0);
  const double cost = best.at("placement").at("cost").number();
  EXPECT_EQ(cost, cost_with("--aggregation"));
  EXPECT_LT(cost, cost_with(""));
}

TEST_F(CircuitsCommand, AChangedAndWrittenClusterKeepsItsPorts) {
  output_of(
      "inspect --cluster data/clusters/optical.json --busy p0-n1 --format cluster --out copy.json");
  const Cluster copy = read_cluster("copy.json");
  EXPECT_EQ(copy.pods()[0].optics.value().ports, 4);
  EXPECT_EQ(copy.pods()[4].optics.value().ports, 6);
  EXPECT_EQ(copy.pods()[4].optics.value().port_rate, 50);
  EXPECT_EQ(copy.pods()[4].optics.value().reconfigure_ms, 10);
}

TEST_F(CircuitsCommand, BenchMeasuresGeneratedCasesAsTheirFiles) {
  output_of("generate --family optical --out cases");
  const auto seconds_from = [](const std::string& cases) {
    const auto found = json_of("bench --only *-128-* --effort fast " + cases);
    const auto row = found.root().at("rows").elements().at(0);
    EXPECT_LE(row.at("iteration_seconds").number(), row.at("halving_seconds").number());
    return row.at("iteration_seconds").number();
  };
  EXPECT_EQ(seconds_from("--family optical"), seconds_from("--cases cases --circuits"));
}

}  // namespace
}  // namespace podfit
