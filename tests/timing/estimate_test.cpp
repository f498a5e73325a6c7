#include <map>

#include "cli/result_tables.hpp"
#include "cli/run.hpp"
#include "model/jobs.hpp"
#include "podfit/solver.hpp"
#include "podfit/timing.hpp"
#include "requests/findings.hpp"
#include "support/errors.hpp"
#include "support/random_cases.hpp"
#include "timing/cases.hpp"

namespace podfit {
namespace {

using namespace detail::formats;
using testing::AllOf;
using testing::HasSubstr;

KindTime kind_in(const TimeEstimate& estimate, std::string_view name) {
  const auto& kinds = estimate.kinds;
  return kinds.at(std::ranges::find(kinds, name, &KindTime::name) - kinds.begin());
}

double seconds_of(const TimeEstimate& estimate, std::string_view kind) {
  return to_seconds(kind_in(estimate, kind).time);
}

// DeepSeek-V3 in 256-GPU Pods at 7:1, worked out apart from this code.
TEST(Estimate, GivesTheWorkedFigures) {
  ModelJob deepseek{.model = find_preset("DeepSeek-V3").value(),
                    .ranks = 2048,
                    .parallel = {.pp = 16, .ep = 64},
                    .global_batch = 15360,
                    .seq_len = 4096,
                    .layers_per_chunk = std::vector(16, 4),
                    .dispatch_bytes = 1.03125};
  deepseek.layers_per_chunk.back() = 1;
  const Cluster cluster = equal_pods(8, 32, 8);
  const Job job = derive_job(deepseek, 8);
  TimeModel model{.schedule = derive_schedule(deepseek)};
  const Placement in_order = by_pod(256, 8, [](int task) { return task / 32; });
  const Placement by_replica =
      by_pod(256, 8, [](int task) { return task / 64 * 2 + task / 8 % 2; });

  const TimeEstimate ordered = estimate_time(cluster, job, in_order, model);
  EXPECT_NEAR(ordered.uplinks.front().rate, 1646, 0.5);
  EXPECT_NEAR(ordered.uplinks.front().sent, 1803.9e9, 0.05e9);
  EXPECT_EQ(name_of(cluster, ordered.uplinks.front()), "pod1");
  EXPECT_NEAR(seconds_of(ordered, "pp"), 1.10, 0.005);
  EXPECT_EQ(kind_in(ordered, "pp").limit, LinkType::kUplink);
  EXPECT_NEAR(seconds_of(ordered, "ep"), 598.07 / 45, 0.001);

  const TimeEstimate split = estimate_time(cluster, job, by_replica, model);
  EXPECT_NEAR(split.uplinks.front().sent, 1465.3e9, 0.05e9);
  EXPECT_NEAR(seconds_of(split, "pp"), 0.55, 0.005);
  EXPECT_NEAR(seconds_of(split, "edp"), 0.33, 0.005);

  model.hardware.oversubscription = {1};
  const TimeEstimate unhindered = estimate_time(cluster, job, in_order, model);
  EXPECT_NEAR(seconds_of(unhindered, "pp"), 0.31, 0.005);
  EXPECT_EQ(kind_in(unhindered, "pp").limit, LinkType::kNic);
}

TEST(Estimate, AFlowMayUseAllTheJobsNicsOnANode) {
  const auto time_of = [](const auto& shape) {
    const Hardware hardware = {.scale_out_rate = 1,
                               .scale_out_efficiency = 1,
                               .scale_up_latency = 0,
                               .scale_out_latency = 0};
    const Placement placement = by_pod(2, 4, [](int) { return 0; });
    return estimate_time(equal_pods(1, 2, 4), {8, 4, {{"x", shape}}}, placement, {hardware})
        .communication;
  };
  EXPECT_EQ(time_of(MeshGroups{Pattern::kRing, 8, 1, 4000}), 1000);
  EXPECT_EQ(time_of(MeshGroups{Pattern::kRing, 2, 4, 4000}), 4000);
  EXPECT_EQ(time_of(ListedGroups{Pattern::kRing, {{0, 1, 4, 5}}, 4000}), 1000);
  EXPECT_EQ(time_of(Flows{{0, 4, 4000}}), 1000);
}

TEST(Estimate, AScaleUpNetworkMayJoinAPod) {
  const Job job{8, 2, {{"ep", MeshGroups{Pattern::kAllToAll, 8, 1, 1000}}}};
  Hardware hardware = kPlain;
  hardware.scale_up_rate = 10;
  const auto time_in = [&](int pods) {
    const Placement placement = by_pod(4, 2, [&](int task) { return task % pods; });
    return estimate_time(equal_pods(2, 4, 2), job, placement, {hardware}).communication;
  };
  EXPECT_EQ(time_in(1), 6000);
  hardware.scale_up_spans_pod = true;
  EXPECT_EQ(time_in(1), 700);
  EXPECT_EQ(time_in(2), 4000);
}

TEST(Estimate, StatedKindsRunInTurnLessWhatIsHidden) {
  const Job job{
      4, 2, {{"tp", Flows{{0, 1, 100}}}, {"dp", Flows{{1, 0, 50}}}, {"tp", Flows{{2, 3, 300}}}}};
  TimeModel model{kPlain};
  const auto estimate = [&] {
    return estimate_time(equal_pods(1, 2, 2), job, by_pod(2, 2, [](int) { return 0; }), model);
  };
  EXPECT_EQ(estimate().communication, 300 + 50);
  EXPECT_TRUE(estimate().uplinks.empty());

  model.schedule.overlap = {{"tp", 0.9}};
  EXPECT_EQ(kind_in(estimate(), "tp").exposed, 30);
  EXPECT_EQ(estimate().iteration, 30 + 50);
  EXPECT_EQ(estimate().bound, 300);
  model.schedule.overlap = {{"*", 2}};
  EXPECT_THAT(error_of(estimate), HasSubstr("must be from 0 to 1"));
}

Flows spelt_out(const Job& job) {
  Flows flows;
  for (const Traffic& entry : job.traffic) {
    if (const auto* stated = std::get_if<Flows>(&entry.shape)) {
      flows.insert(flows.end(), stated->begin(), stated->end());
      continue;
    }
    for (const auto& [ends, bytes] : pairs_of({job.ranks, 0, {entry}}, entry.name)) {
      flows.push_back({ends.first, ends.second, bytes});
    }
  }
  return flows;
}

TEST(Estimate, LoadsEqualThoseOfEveryPairTakenAlone) {
  Solver solver(1);
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const auto [cluster, job] = random_case(seed, {.tasks = 30, .pod_tasks = 6});
    const Placement placement = solver.place(cluster, job, {.policy = Policy::kFirstFit}).placement;
    TimeModel model{kPlain};
    model.hardware.scale_up_spans_pod = seed % 2 == 0;
    model.hardware.scale_up_rate = seed % 3 == 0 ? 0.01 : 100;
    const Flows flows = spelt_out(job);
    const TimeEstimate estimate = estimate_time(cluster, job, placement, model);
    EXPECT_EQ(estimate.bound,
              estimate_time(cluster, {job.ranks, 0, {{"all", flows}}}, placement, model).bound);

    using Loads = std::map<std::pair<int, int>, std::pair<Bytes, Bytes>>;  // by tier and domain
    Loads expected;
    for (const Flow& flow : flows) {
      const int from = placement.nodes[flow.from / placement.ranks_per_node].pod;
      const int to = placement.nodes[flow.to / placement.ranks_per_node].pod;
      for (int tier = 0; flow.bytes > 0 && tier <= cluster.tier_between(from, to); ++tier) {
        expected[{tier, cluster.domain(from, tier)}].first += flow.bytes;
        expected[{tier, cluster.domain(to, tier)}].second += flow.bytes;
      }
    }
    Loads found;
    for (const UplinkLoad& load : estimate.uplinks) {
      found[{load.tier, cluster.domain(load.first_pod, load.tier)}] = {load.sent, load.received};
    }
    EXPECT_EQ(found, expected);
  }
}

TEST(Estimate, AHugeAllToAllIsNeverSpeltOut) {
  constexpr int kRanks = 1 << 18;
  const Job job{kRanks, 64, {{"ep", MeshGroups{Pattern::kAllToAll, kRanks, 1, 1}}}};
  const Placement placement = by_pod(kRanks / 64, 64, [](int task) { return task % 2; });
  const TimeEstimate estimate = estimate_time(equal_pods(2, 2048, 64), job, placement, {kPlain});
  EXPECT_EQ(estimate.uplinks.front().sent, Bytes{kRanks / 2} * (kRanks / 2));
  EXPECT_EQ(estimate.communication, kRanks - 64);
}

using TimeCommands = CliTest;

const std::string kPlaceDemo =
    "place --effort fast --cluster data/clusters/half-occupied.json --job "
    "data/jobs/deepseek-v3.json";

TEST_F(TimeCommands, AFileAndFlagsChangeAPresetAlike) {
  const auto seconds = [](const std::string& options) {
    return json_of(kPlaceDemo + options)
        .root()
        .at("time_estimate")
        .at("communication_seconds")
        .number();
  };
  folder.write("h.json", R"({"preset": "superpod", "scale_out_rate": 25, "oversubscription": [2, 4],
                             "scale_up_domain": "pod"})");
  EXPECT_EQ(seconds(" --hardware h.json"),
            seconds(" --hardware superpod --scale-out-rate 25 --oversubscription 2:1,4 "
                    "--scale-up-domain pod"));
  EXPECT_EQ(seconds(""), seconds(" --hardware meta-roce"));
  EXPECT_LT(seconds(" --hardware superpod"), seconds(""));
  EXPECT_LT(seconds(" --overlap pp=0,0.1"), seconds(""));
  EXPECT_GT(seconds(" --overlap pp=0,0.1"), seconds(" --overlap 0.1"));
  EXPECT_THAT(output_of(kPlaceDemo + " --oversubscription 3"),
              AllOf(HasSubstr("assumed to be meta-roce (changed)"), HasSubstr("uplinks at 3:1")));
  for (const std::string_view name : hardware_names()) {
    EXPECT_GT(seconds(" --hardware " + std::string(name)), 0);
  }
}

TEST_F(TimeCommands, AMistakeIsNamed) {
  expect_refusal(kPlaceDemo + " --hardware nvl73", "did you mean 'nvl72'");
  expect_refusal(kPlaceDemo + " --hardware absent.json", "absent.json");
  expect_refusal(kPlaceDemo + " --scale-out-rate 400G", "--scale-out-rate: must be a number");
  expect_refusal(kPlaceDemo + " --scale-up-efficiency 80", "must be from 0.01 to 1, not 80");
  expect_refusal(kPlaceDemo + " --overlap moe=0.5", "no traffic named 'moe'");
  expect_refusal(kPlaceDemo + " --objective time --policy kueue", "needs --policy search");
  folder.write("h.json", R"({"oversubscription": [2, 0]})");
  expect_refusal(kPlaceDemo + " --hardware h.json", "h.json: oversubscription[1]: must be from 1");
  folder.write("h.json", R"({"scaleout_rate": 25})");
  expect_refusal(kPlaceDemo + " --hardware h.json", "did you mean 'scale_out_rate'");
}

// On so quick a network, no placement is 1% quicker than another.
TEST_F(TimeCommands, APoorTradeIsDeclined) {
  EXPECT_THAT(output_of(kPlaceDemo + " --objective time --oversubscription 1 --scale-out-rate 400"),
              HasSubstr("that is worth its bytes"));
}

TEST_F(TimeCommands, TheDefaultSaysWhichBaselineItGaveUpBytesFor) {
  const std::string place =
      "place --cluster data/clusters/half-occupied.json --model Mixtral-8x22B --ranks 1024 --pp 8 "
      "--ep 8 --global-batch 1024 --seq-len 4096 --oversubscription 60";
  const auto seconds = [](const JsonValue& object) {
    return object.at("iteration_seconds").number();
  };
  const JsonDocument placed = json_of(place);
  const JsonValue lost_to = placed.root().at("for_bytes").at("lost_to");
  const std::string policy(lost_to.at("policy").string());
  EXPECT_EQ(placed.root().at("objective").string(), "balanced");
  EXPECT_EQ(seconds(json_of(place + " --policy " + policy).root().at("time_estimate")),
            seconds(lost_to));
  EXPECT_LE(seconds(placed.root().at("time_estimate")), 1.01 * seconds(lost_to));
  EXPECT_GT(seconds(json_of(place + " --objective bytes").root().at("time_estimate")),
            1.01 * seconds(lost_to));
  EXPECT_THAT(output_of(place), HasSubstr("slower than " + policy));
}

TEST_F(TimeCommands, ASearchThatEndsBeforeTheBaselinesSaysThatItIsForBytes) {
  const std::string place =
      "place --cluster data/clusters/half-occupied.json --model Mixtral-8x22B --ranks 1024 --pp 8 "
      "--ep 8 --global-batch 1024 --seq-len 4096 --oversubscription 60 --rounds 1";
  EXPECT_EQ(json_of(place).root().at("objective").string(), "bytes");
  EXPECT_THAT(output_of(place), HasSubstr("objective bytes"));
}

TEST(TradeLine, CallsNoDearerPlacementThatOfTheFewestBytes) {
  const Call call = place_call(
      std::make_shared<Cluster>(read_cluster(PODFIT_SOURCE_DIR "/data/clusters/mixed.json")),
      SharedJob(read_job_spec(PODFIT_SOURCE_DIR "/data/jobs/stated.json")),
      {.objective = Objective::kTime});
  Solver solver(1);
  const Reply reply = run(solver, call);
  detail::report::Placed placed = detail::requests::placed_of(call, reply);
  const Nanoseconds slower = 2 * placed.evaluated.time.value().estimate.iteration;
  placed.for_bytes = ForBytes{.cost = reply.cost(), .iteration = slower};
  EXPECT_THAT(detail::cli::to_table(placed), HasSubstr("than for fewest bytes"));
  placed.for_bytes = ForBytes{.cost = reply.cost() + 1, .iteration = slower};
  EXPECT_THAT(detail::cli::to_table(placed), HasSubstr("than for the bytes found first"));
}

TEST_F(TimeCommands, EvaluateAgreesWithAPlacementForTime) {
  const std::string inputs =
      " --cluster data/clusters/half-occupied.json --model Mixtral-8x22B --ranks 1024 --pp 8 "
      "--ep 8 --global-batch 1024 --seq-len 4096 --oversubscription 60";
  const std::string place = "place" + inputs;
  EXPECT_THAT(output_of(place + " --objective time --out p.json"),
              HasSubstr("shorter than for fewest bytes"));
  const JsonDocument placed("p.json");
  const JsonDocument evaluated = json_of("evaluate --placement p.json" + inputs);
  const auto seconds = [](const JsonValue& object) {
    return object.at("communication_seconds").number();
  };
  EXPECT_EQ(placed.root().at("objective").string(), "time");
  EXPECT_EQ(seconds(evaluated.root().at("time_estimate")),
            seconds(placed.root().at("time_estimate")));
  EXPECT_EQ(seconds(placed.root().at("for_bytes")),
            seconds(json_of(place + " --objective bytes").root().at("time_estimate")));
  EXPECT_EQ(evaluated.root().at("nodes").elements().size(), 128);
}

}  // namespace
}  // namespace podfit
