#include <gmock/gmock.h>

#include <csignal>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "cli/run.hpp"
#include "podfit/types.hpp"

namespace podfit {
namespace {

using namespace detail::formats;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using Commands = CliTest;

const std::string kDemo =
    " --cluster data/clusters/half-occupied.json --job data/jobs/deepseek-v3.json";
const std::string kMixed = " --cluster data/clusters/mixed.json --job data/jobs/stated.json";

std::int64_t number(const JsonValue& object, std::string_view key) {
  return object.at(key).integer(0, kMaxCost);
}

std::vector<std::string> nodes_of(const JsonDocument& placement) {
  std::vector<std::string> names;
  for (const JsonValue& name : placement.root().at("nodes").elements())
    names.push_back(name.string());
  return names;
}

TEST_F(Commands, PlaceBeatsBestFitOnTheDemo) {
  const JsonDocument placed = json_of("place --backend cpu --threads 2" + kDemo);
  const JsonValue root = placed.root();
  EXPECT_EQ(nodes_of(placed).size(), 256);
  EXPECT_EQ(number(root, "ranks_per_node"), 8);
  EXPECT_EQ(root.at("backend").string(), "cpu");
  EXPECT_GT(root.at("solve_ms").number(), 0);
  EXPECT_LT(number(root, "cost"), number(root, "best_fit_cost"));
  EXPECT_LE(number(root, "lower_bound"), number(root, "cost"));
  EXPECT_GE(number(root, "lower_bound"), number(root, "cost") / 20 * 19);
  EXPECT_GT(root.at("bound_ms").number(), 0);
  EXPECT_EQ(number(root, "best_fit_cost"),
            number(json_of("place --policy best-fit" + kDemo).root(), "cost"));
}

TEST_F(Commands, PlaceShowsPeopleATable) {
  EXPECT_THAT(output_of("place" + kDemo),
              AllOf(HasSubstr("DeepSeek-V3, 2,048 ranks"), HasSubstr("of 16 Pods"),
                    HasSubstr("Groups split"), HasSubstr("saves"), HasSubstr("Back end"),
                    HasSubstr("dispatcher alltoall")));
}

TEST_F(Commands, TheTableClaimsNoMoreThanIsSo) {
  folder.write("c.json", R"({"devices_per_node": 2,
      "pods": [{"name": "a", "nodes": "a1"}, {"name": "b", "nodes": "b1"}]})");
  folder.write("j.json", R"({"ranks": 4, "ranks_per_node": 1,
      "traffic": [{"edges": [[0, 2, 1000000], [2, 3, 1]]}]})");
  const std::string place = "place --cluster c.json --job j.json --effort best";
  EXPECT_THAT(output_of(place),
              AllOf(HasSubstr("saves over 99.9%"), HasSubstr("effort best"),
                    HasSubstr("Bound     1, so this placement is optimal between Pods")));
  EXPECT_THAT(output_of(place + " --policy first-fit"),
              AllOf(HasSubstr("at most 1000000.0 times the optimum"), Not(HasSubstr("effort")),
                    HasSubstr("Nodes     a1,b1 x2")));
}

TEST_F(Commands, AnOddLayoutGetsAWarningAndNoError) {
  const std::string traffic = "traffic --ranks 128 --global-batch 128 --seq-len 4096 --model ";
  const CommandResult deep = run(traffic + "DeepSeek-V3 --pp 128");
  EXPECT_EQ(deep.status, 0);
  EXPECT_THAT(deep.err, HasSubstr("61 layers, which leaves 67 of 128 stages empty"));
  const CommandResult dense = run(traffic + "Llama-3.1-70B --ep 7");
  EXPECT_EQ(dense.status, 0);
  EXPECT_THAT(dense.err, HasSubstr("has no experts, so ep 7 has no effect"));
  EXPECT_THAT(dense.out, Not(HasSubstr("ep 7")));
}

TEST_F(Commands, ARefusalShowsTheWayOut) {
  folder.write("j.json", R"({"model": "DeepSeek-V3", "parallel": {"dp": 2}})");
  expect_refusal("traffic --job j.json", "parallel: remove 'dp'; the data-parallel sizes follow");
  folder.write("c.json", R"({"devices_per_node": 8, "pods": [{"name": "a", "nodes": "n{1..4}"}]})");
  expect_refusal("inspect --cluster c.json", "a hostlist takes brackets: 'n[1-4]'");

  folder.write("c.json", R"({"devices_per_node": 8,
      "pods": [{"name": "a", "nodes": "n[1-2]", "free_devices": {"n[1-2]": 4}}]})");
  folder.write("j.json", R"({"ranks": 8, "traffic": []})");
  const std::string place = "place --cluster c.json --job j.json";
  expect_refusal(place, "a smaller --ranks-per-node would fit", 3);
  EXPECT_THAT(run(place + " --ranks 9").err, Not(HasSubstr("--ranks-per-node")));
}

TEST_F(Commands, OutDashIsStandardOutput) {
  const std::string inspect = "inspect --cluster data/clusters/mixed.json";
  EXPECT_EQ(output_of(inspect + " --out -"), output_of(inspect + " --format json"));
  EXPECT_EQ(output_of(inspect + " --out - --format table"), output_of(inspect));
  EXPECT_FALSE(std::filesystem::exists("-"));
}

TEST_F(Commands, FlagsAndTheReferenceBackEndGiveTheSamePlacement) {
  EXPECT_EQ(
      nodes_of(json_of("place --effort fast" + kDemo)),
      nodes_of(json_of("place --effort fast --backend reference --model DeepSeek-V3 --ranks 2048 "
                       "--pp 16 --ep 64 --global-batch 15360 --seq-len 4096 "
                       "--cluster data/clusters/half-occupied.json")));
}

TEST_F(Commands, RoundsReplayATimedSearch) {
  const JsonDocument timed = json_of("place --backend cpu --time-limit 0.05" + kDemo);
  const std::string rounds = std::to_string(number(timed.root(), "rounds"));
  EXPECT_EQ(nodes_of(json_of("place --backend cpu --rounds " + rounds + kDemo)), nodes_of(timed));
}

TEST_F(Commands, RoundsReplayATimedRepair) {
  output_of("place --effort fast --out p.json" + kDemo);
  const std::string failed = JsonDocument("p.json").root().at("nodes").elements().front().string();
  const std::string repair = "repair --placement p.json --max-moves 24 --failed " + failed + kDemo;
  const JsonDocument timed = json_of(repair + " --backend cpu --time-limit 0.05");
  const std::string rounds = std::to_string(number(timed.root(), "rounds"));
  EXPECT_EQ(nodes_of(json_of(repair + " --backend cpu --rounds " + rounds)), nodes_of(timed));
}

TEST_F(Commands, EvaluateAgreesWithWhatEachPolicyWrote) {
  for (const char* policy : {"search", "two-stage", "best-fit", "first-fit"}) {
    EXPECT_THAT(output_of("place --out p.json" + kMixed + " --policy " + policy),
                HasSubstr("Cost"));
    EXPECT_EQ(number(json_of("evaluate --placement p.json" + kMixed).root(), "cost"),
              number(JsonDocument("p.json").root(), "cost"));
  }
}

TEST_F(Commands, AJobThatDoesNotFitExitsWithThreeAndLeavesTheOldOutput) {
  folder.write("p.json", "old");
  expect_refusal(
      "place --out p.json --cluster data/clusters/mixed.json --job data/jobs/deepseek-v3.json",
      "free", 3);
  EXPECT_EQ(contents_of("p.json"), "old");
}

TEST_F(Commands, OutNeverOverwritesAnInput) {
  expect_refusal("place --out ./data/jobs/stated.json" + kMixed, "which this command reads");
}

TEST_F(Commands, CtrlCReturnsTheBestSoFar) {
  // Interrupts that come before or after the search must not end the test.
  const auto handler = std::signal(SIGINT, SIG_IGN);
  CommandResult outcome;
  {
    const std::jthread user([](const std::stop_token& done) {
      struct sigaction current{};
      while (!done.stop_requested()) {
        ::sigaction(SIGINT, nullptr, &current);
        if (current.sa_handler != SIG_IGN && std::raise(SIGINT) == 0) return;
        std::this_thread::yield();
      }
    });
    outcome = run("place --backend cpu --time-limit 600 --out p.json" + kDemo);
  }
  static_cast<void>(std::signal(SIGINT, handler));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("interrupted"));
  EXPECT_TRUE(JsonDocument("p.json").root().at("interrupted").boolean());
  EXPECT_THAT(output_of("evaluate --placement p.json" + kDemo), HasSubstr("256 nodes"));
}

TEST_F(Commands, EvaluateCountsByTierAndRefusesAnOverfullNode) {
  folder.write("c.json", R"({"tiers": [{"name": "rack", "cost": 1}, {"name": "hall", "cost": 5}],
      "pods": [{"name": "a", "parents": ["h1"], "nodes": "a"}, {"name": "b", "parents": ["h1"], "nodes": "b"},
               {"name": "c", "parents": ["h2"], "nodes": "c"}]})");
  folder.write("j.json", R"({"ranks": 6,
      "traffic": [{"name": "dp", "pattern": "ring", "size": 6, "stride": 1, "bytes": 1000}]})");
  const std::string evaluate =
      "evaluate --cluster c.json --devices-per-node 2 --job j.json --placement p.json";

  folder.write("p.json", R"({"nodes": ["a", "b", "c"]})");
  EXPECT_EQ(output_of(evaluate), R"(Job       6 ranks with stated traffic
Uses      3 nodes, 3 of 3 Pods, 2 hall domains

Traffic   Per iteration   Between Pods   rack (x1)   hall (x5)   Groups split
dp              6.00 kB        3.00 kB     1.00 kB     2.00 kB         1 of 1
total           6.00 kB        3.00 kB     1.00 kB     2.00 kB

Estimate    Time   Exposed   Limited by
dp         78 ns     78 ns       uplink

Estimate  78 ns an iteration, of which 78 ns is exposed communication
Uplink    the busiest is that of h1/a, sending 1.00 kB in 77 ns
Hardware  assumed to be meta-roce, 450 GB/s in a node, 50 GB/s NICs, uplinks at 7:1
Cost      11,000
Assumed   ranks_per_node 2
)");
  EXPECT_EQ(number(json_of(evaluate).root().at("bytes_by_tier"), "hall"), 2000);

  folder.write("p.json", R"({"nodes": ["a", "b", "a"]})");
  expect_refusal(evaluate, "p.json: nodes[2]: node 'a' has 2 free devices, but is given 4 ranks");
}

TEST_F(Commands, TrafficGivesAModelsParametersBytesAndGroups) {
  const std::string traffic =
      "traffic --model Mixtral-8x7B --ranks 4 --pp 2 --ep 2 --global-batch 2 --seq-len 1000";
  const JsonDocument summary = json_of(traffic);
  EXPECT_EQ(number(summary.root(), "parameters"), 46'702'792'704);
  // One micro-batch of 1,000 tokens, 4,096 wide in two bytes, goes forward or back.
  EXPECT_EQ(number(summary.root().at("bytes_per_rank"), "pp"), 1000 * 4096 * 2);
  EXPECT_FALSE(summary.root().find("groups"));
  EXPECT_THAT(output_of(traffic + " --groups --format json"), HasSubstr(R"("pp":[[0,2],[1,3]])"));
  EXPECT_THAT(output_of(traffic + " --groups"), ContainsRegex(R"(ep +\[0 1\], \[2 3\])"));
  expect_refusal(traffic + " --tp 3", "Megatron needs");
}

TEST_F(Commands, TrafficSummarisesAStatedJobToo) {
  const std::string traffic = "traffic --job data/jobs/stated.json --groups";
  EXPECT_EQ(number(json_of(traffic).root().at("bytes_per_rank"), "ep"), 7 * 4'000'000'000);
  EXPECT_THAT(output_of(traffic), HasSubstr("embedding [0 48], [8 56]"));
}

TEST_F(Commands, InspectCountsPodsNodesAndFreeDevices) {
  const JsonDocument inventory = json_of("inspect --cluster data/clusters/mixed.json");
  EXPECT_EQ(number(inventory.root(), "pods"), 4);
  EXPECT_EQ(number(inventory.root(), "nodes"), 32);
  EXPECT_EQ(number(inventory.root(), "free_devices"), 134);
  EXPECT_EQ(number(inventory.root(), "partly_free_nodes"), 4);
  EXPECT_EQ(number(inventory.root(), "fabrics"), 2);
}

TEST_F(Commands, NamesStayText) {
  folder.write(
      "c.json",
      R"({"devices_per_node": 8, "pods": [{"name": "\u001b[2J{}", "nodes": "a;$x\"\\"}]})");
  folder.write("j.json", R"({"ranks": 1, "traffic": []})");
  EXPECT_THAT(output_of("inspect --cluster c.json"), HasSubstr(R"(\x1b[2J{})"));
  EXPECT_EQ(nodes_of(json_of("place --cluster c.json --job j.json")),
            std::vector<std::string>{"a;$x\"\\"});
}

}  // namespace
}  // namespace podfit
