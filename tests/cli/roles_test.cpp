#include <cstdlib>

#include "cli/scenes.hpp"
#include "podfit/generate.hpp"
#include "podfit/roles.hpp"

namespace podfit {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

Flows flows_of_link(LinkPattern pattern) {
  const RoleJob job{{{"a", Job{.ranks = 1}, 2}, {"b", Job{.ranks = 1}, 3}},
                    {{"link", 0, 1, pattern, 61}}};
  return std::get<Flows>(compile_roles(job, 1).traffic.back().shape);
}

TEST(RoleLinks, EachPatternHandsOverTheOverlapOfItsSlices) {
  const auto flow = [](int from, int to, Bytes bytes) { return FieldsAre(from, to, bytes); };
  EXPECT_THAT(flows_of_link(LinkPattern::kPaired),
              ElementsAre(flow(0, 2, 20), flow(0, 3, 10), flow(1, 3, 10), flow(1, 4, 20)));
  EXPECT_THAT(flows_of_link(LinkPattern::kRelay),
              ElementsAre(flow(0, 2, 30), flow(1, 2, 30), flow(2, 3, 61), flow(3, 4, 61)));
  EXPECT_THAT(flows_of_link(LinkPattern::kBroadcast),
              ElementsAre(flow(0, 2, 30), flow(1, 2, 30), flow(0, 3, 30), flow(1, 3, 30),
                          flow(0, 4, 30), flow(1, 4, 30)));
  EXPECT_THAT(flows_of_link(LinkPattern::kSpread),
              ElementsAre(flow(0, 2, 10), flow(0, 3, 10), flow(0, 4, 10), flow(1, 2, 10),
                          flow(1, 3, 10), flow(1, 4, 10)));
}

TEST(ServingJobs, SendWhatTheFormulasSay) {
  // 48 MoE layers of hidden size 2,048 that pick 8 experts. A tp group has 1,000 tokens.
  const Job job = derive_job(ServingJob{.model = *find_preset("Qwen3-30B-A3B"),
                                        .ranks = 16,
                                        .parallel = {.tp = 4, .pp = 2, .ep = 8},
                                        .tokens = 2000});
  ASSERT_EQ(job.traffic.size(), 3U);
  EXPECT_EQ(total_bytes(job.traffic[0], 16) / 16, Bytes{24} * 2 * 2 * 1000 * 2048 * 3 / 4);
  EXPECT_EQ(total_bytes(job.traffic[1], 16) / 16, Bytes{24} * 250 * 8 * 2048 * 4 * 7 / 8);
  EXPECT_EQ(total_bytes(job.traffic[2], 16) / 8, 2 * 250 * 2048);
  EXPECT_EQ(kv_bytes_per_token(*find_preset("DeepSeek-V3")), 70'272);
}

class RoleScene : public SceneTest {
 protected:
  void SetUp() override {
    SceneTest::SetUp();
    write_cluster(R"({"name": "a", "nodes": "a[1-2]"}, {"name": "b", "nodes": "b[1-2]"})");
  }

  void write_roles(int per_node, int replicas,
                   std::string_view link = R"("to": "decode", "bytes": 6400)") {
    folder.write("job.json", fmt::format(R"({{"ranks_per_node": {}, "roles": [
        {{"name": "prefill", "job": {{"ranks": {}, "traffic": []}}}},
        {{"name": "decode", "replicas": {}, "job": {{"ranks": 2, "traffic": [
          {{"name": "tp", "pattern": "ring", "size": 2, "stride": 1, "bytes": 1}}]}}}}],
        "links": [{{"name": "kv", "from": "prefill", "pattern": "paired", {}}}]}})",
                                         per_node, 2 * replicas, replicas, link));
  }

  /// The cost and the time of the first four nodes in order.
  static std::pair<Cost, double> figures(const std::string& flags) {
    const auto answer = answer_to("evaluate --placement p.json " + flags);
    return {answer.root().at("cost").integer(0, kMaxCost),
            answer.root().at("time_estimate").at("iteration_seconds").number()};
  }

  void write_in_order() { folder.write("p.json", R"({"nodes": ["a1", "a2", "b1", "b2"]})"); }
};

TEST_F(RoleScene, LinkedRolesShareTheirPods) {
  write_roles(8, 8);
  const auto answer = answer_to("place --keep decode.tp");
  EXPECT_EQ(answer.root().at("cost").count(0), 0);
  EXPECT_EQ(answer.root().at("in_turn_cost").count(0), 6400);
  const auto decode = answer.root().at("roles").elements().at(1);
  EXPECT_EQ(decode.at("first_rank").count(0), 16);
  EXPECT_EQ(names_in(decode.at("nodes")).size(), 2U);
}

TEST_F(RoleScene, MistakesAreNamed) {
  write_roles(8, 8);
  expect_refusal(on_scene("place --format slurm"), "roles are 'prefill', 'decode'");
  expect_refusal(on_scene("place --format slurm --role x"), "there is no role 'x'");
  expect_refusal(on_scene("place --format slurm --role decode --replica 8"), "no replica 8");
  expect_refusal(on_scene("place --objective time"), "not for a job with roles");
  write_roles(8, 8, R"("to": "decod", "bytes": 1)");
  expect_refusal(on_scene("place"), "links[0].to: there is no role 'decod'");
  write_roles(8, 8, R"("to": "decode", "weights": 2)");
  expect_refusal(on_scene("place"), "needs a model");
  write_roles(8, 3);
  expect_refusal(on_scene("place"), "role 'prefill': has 6 ranks");
  write_roles(8, 1 << 20, R"("to": "decode", "bytes": 1}, {"name": "w", "from": "prefill",
                             "to": "decode", "pattern": "broadcast", "bytes": 1)");
  expect_refusal(on_scene("place"), "and the limit is");
}

TEST_F(RoleScene, ReplicasOnOneNodeHaveTheirOwnPortsAndDevices) {
  write_roles(4, 2);
  folder.write("p.json", R"({"nodes": ["a1", "a1"]})");
  folder.write("run.sh",
               run(on_scene("evaluate --placement p.json --role decode --format torchrun")).out);
  const auto fake =
      folder.write("torchrun", "#!/bin/sh\necho $MASTER_PORT $CUDA_VISIBLE_DEVICES\n");
  std::filesystem::permissions(fake, std::filesystem::perms::owner_all);
  const auto started = [](const std::string& variables) {
    const std::string line =
        "env -i PATH=$PWD:$PATH PODFIT_NODE=a1 " + variables + " sh run.sh x | sort > seen";
    // NOLINTNEXTLINE(bugprone-command-processor,concurrency-mt-unsafe)
    EXPECT_EQ(std::system(line.c_str()), 0);
    return contents_of("seen");
  };
  EXPECT_EQ(started(""), "29504 4,5\n29506 6,7\n");
  EXPECT_EQ(started("PODFIT_REPLICA=1"), "29506 6,7\n");
  // Slurm's grant is that of the whole job, or of the role.
  EXPECT_EQ(started("SLURM_JOB_ID=1 CUDA_VISIBLE_DEVICES=0,1,2,3,4,5,6,7"),
            "29504 4,5\n29506 6,7\n");
  EXPECT_EQ(started("SLURM_JOB_ID=1 CUDA_VISIBLE_DEVICES=0,1,2,3"), "29504 0,1\n29506 2,3\n");
  EXPECT_THAT(run(on_scene("evaluate --placement p.json --role decode --format csv")).out,
              HasSubstr("1,a1,a,1,5,0\n0,a1,a,0,6,1\n"));
}

TEST_F(RoleScene, AggregationScalesEachRingByItsOwnSize) {
  write_in_order();
  folder.write("job.json", R"({"ranks": 32, "traffic": [
      {"pattern": "ring", "groups": [[0, 8, 16, 24], [1, 17]], "bytes": 6000000000, "reduce": true}]})");
  EXPECT_EQ(figures("").first, 24'000'000'000);
  EXPECT_EQ(figures("--aggregation").first, 20'000'000'000);
  EXPECT_NEAR(figures("--aggregation").second / figures("").second, 10.0 / 12, 1e-6);
}

TEST_F(RoleScene, AggregationMakesAShardedTrainerCheaperButNoQuicker) {
  write_in_order();
  const auto model = [](int zero) {
    return fmt::format(R"({{"model": "Mixtral-8x7B", "ranks": 32, "global_batch": 32,
                           "seq_len": 128, "zero": {}}})",
                       zero);
  };
  for (const int zero : {0, 1}) {
    for (const std::string& job :
         {fmt::format(R"({{"roles": [{{"name": "t", "job": {}}}]}})", model(zero)), model(zero)}) {
      folder.write("job.json", job);
      const auto [cost, seconds] = figures("");
      const auto [less, sooner] = figures("--aggregation");
      EXPECT_NEAR(static_cast<double>(less), static_cast<double>(cost) * 32 / 62, 8);
      EXPECT_EQ(sooner < seconds, zero == 0);
    }
    const double seconds = figures("--aggregation").second;
    folder.write("job.json", output_of("traffic --job job.json --graph --aggregation"));
    EXPECT_NEAR(figures("--aggregation").second / seconds, 1, 1e-3);
  }
}

TEST_F(RoleScene, AGeneratedCaseKeepsItsRoles) {
  std::filesystem::remove("cluster.json");
  write_case(family_case("roles", 0), folder.path());
  const auto answer = answer_to("place --effort fast");
  EXPECT_LE(answer.root().at("cost").integer(0, kMaxCost),
            answer.root().at("in_turn_cost").integer(0, kMaxCost));
}

}  // namespace
}  // namespace podfit
