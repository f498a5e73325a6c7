// Four layouts whose traffic was worked out from Megatron's formulas, apart from this code.

#include <gmock/gmock.h>

#include <functional>
#include <map>
#include <string>

#include "model/jobs.hpp"

namespace podfit {
namespace {

ModelJob example(const char* preset, int ranks, int global_batch, const Parallel& parallel) {
  return {.model = find_preset(preset).value(),
          .ranks = ranks,
          .parallel = parallel,
          .global_batch = global_batch,
          .seq_len = 4096};
}

ModelJob mixtral_64() {
  return example("Mixtral-8x7B", 64, 256, {.pp = 4, .vpp = 8, .ep = 8});
}

ModelJob mixtral_128() {
  return example("Mixtral-8x7B", 128, 256, {.tp = 2, .cp = 2, .pp = 4, .vpp = 2, .ep = 8});
}

ModelJob deepseek_2048() {
  ModelJob job = example("DeepSeek-V3", 2048, 15360, {.pp = 16, .ep = 64});
  job.layers_per_chunk.assign(15, 4);
  job.layers_per_chunk.push_back(1);
  job.dispatch_bytes = 1.03125;
  return job;
}

ModelJob deepseek_1024() {
  ModelJob job =
      example("DeepSeek-V3", 1024, 8192, {.tp = 2, .pp = 8, .vpp = 4, .ep = 64, .etp = 1});
  job.layers_per_chunk.assign(32, 2);
  job.layers_per_chunk.front() = 1;
  job.layers_per_chunk.back() = 0;
  return job;
}

struct Gigabytes {
  double second_stage = 0;
  double mean = 0;
};

/// Kinds that are not named must be idle.
void expect_per_rank(const ModelJob& job, std::map<std::string, Gigabytes> expected) {
  for (const KindBytes& kind : bytes_per_rank(job, 8)) {
    EXPECT_NEAR(kind.by_stage[1] / 1e9, expected[kind.name].second_stage, 0.0005) << kind.name;
    EXPECT_NEAR(kind.mean / 1e9, expected[kind.name].mean, 0.0005) << kind.name;
  }
}

double gigabytes_between(const ModelJob& job, const std::function<int(int)>& pod_of) {
  const Job derived = derive_job(job, 8);
  Bytes crossing = 0;
  for (const KindBytes& kind : bytes_per_rank(job, 8)) {
    for (const auto& [pair, bytes] : pairs_of(derived, kind.name)) {
      if (pod_of(pair.first) != pod_of(pair.second)) crossing += bytes;
    }
  }
  return crossing / 1e9;
}

TEST(WorkedExamples, MixtralOn64Ranks) {
  expect_per_rank(mixtral_64(), {{"ep", {30.065, 30.065}},
                                 {"pp", {8.590, 8.321}},
                                 {"dp", {1.889, 2.258}},
                                 {"edp", {4.228, 4.228}}});
}

TEST(WorkedExamples, MixtralOn128RanksWithEveryAxis) {
  expect_per_rank(mixtral_128(), {{"tp", {10.737, 11.073}},
                                  {"cp", {3.221, 3.221}},
                                  {"etp", {17.180, 17.180}},
                                  {"ep", {15.032, 15.032}},
                                  {"pp", {1.074, 0.940}},
                                  {"dp", {0.946, 1.130}},
                                  {"edp", {2.114, 2.114}}});
}

TEST(WorkedExamples, DeepSeekOn2048Ranks) {
  expect_per_rank(deepseek_2048(), {{"ep", {672.824, 609.747}},
                                    {"pp", {14.093, 13.212}},
                                    {"dp", {5.548, 6.369}},
                                    {"edp", {2.114, 1.916}}});
}

TEST(WorkedExamples, DeepSeekOn1024Ranks) {
  expect_per_rank(deepseek_1024(), {{"tp", {236.760, 228.011}},
                                    {"ep", {710.280, 858.255}},
                                    {"pp", {30.065, 29.125}},
                                    {"dp", {7.965, 6.699}},
                                    {"edp", {3.171, 3.831}}});
}

TEST(WorkedExamples, DeepEpHalvesWhatLeavesADeepSeekNode) {
  ModelJob job = deepseek_2048();
  EXPECT_NEAR(bytes_of(job, "ep").by_stage[1] / 1e9 * 56 / 63, 598.07, 0.005);
  job.dispatcher = Dispatcher::kDeepEp;
  EXPECT_NEAR(bytes_of(job, "ep").by_stage[1] / 1e9, 299.03, 0.005);
}

TEST(WorkedExamples, PodsFilledInRankOrder) {
  const auto pods_of = [](int size) { return [size](int rank) { return rank / size; }; };
  EXPECT_NEAR(gigabytes_between(mixtral_64(), pods_of(32)), 257.7, 0.05);
  EXPECT_NEAR(gigabytes_between(mixtral_128(), pods_of(64)), 51.5, 0.05);
  EXPECT_NEAR(gigabytes_between(deepseek_2048(), pods_of(256)), 12627.2, 0.05);
  EXPECT_NEAR(gigabytes_between(deepseek_1024(), pods_of(256)), 14431.1, 0.05);
}

TEST(WorkedExamples, PodsSplitByExpertReplica) {
  const auto deepseek_pod = [](int rank) { return rank / 512 * 2 + rank / 64 % 2; };
  EXPECT_NEAR(gigabytes_between(mixtral_64(), [](int rank) { return rank / 8 % 2; }), 288.6, 0.05);
  EXPECT_NEAR(gigabytes_between(mixtral_128(), [](int rank) { return rank / 16 % 2; }), 288.7,
              0.05);
  EXPECT_NEAR(gigabytes_between(deepseek_2048(), deepseek_pod), 9538.9, 0.05);
  EXPECT_NEAR(gigabytes_between(deepseek_1024(), deepseek_pod), 10872.3, 0.05);
}

}  // namespace
}  // namespace podfit
