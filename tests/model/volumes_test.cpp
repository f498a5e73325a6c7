#include <gmock/gmock.h>

#include "model/jobs.hpp"
#include "support/errors.hpp"

namespace podfit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// One sequence of the tiny models' activations, in bf16.
constexpr Bytes kActivations = 24 * 16 * 2;

Bytes mean(const ModelJob& job, std::string_view kind) {
  return bytes_of(job, kind).mean;
}

ModelJob recomputing(Recompute recompute, ModelJob job) {
  job.recompute = recompute;
  return job;
}

// The tiny dense model has eight blocks. The last two terms are the embedding and the head.
TEST(Volumes, TensorParallelismCountsItsCollectives) {
  ModelJob job = job_of(tiny_dense(), 2, {.tp = 2});
  EXPECT_EQ(mean(job, "tp"), (8 * 5 + 2 + 3) * kActivations / 2);
  EXPECT_EQ(mean(recomputing(Recompute::kFull, job), "tp"), (8 * 7 + 2 + 3) * kActivations / 2);
  job.sequence_parallel = false;
  EXPECT_EQ(mean(job, "tp"), (8 * 4 + 2 + 2) * kActivations / 2);
  EXPECT_EQ(mean(recomputing(Recompute::kFull, job), "tp"), (8 * 6 + 2 + 2) * kActivations / 2);
}

TEST(Volumes, OfAnMoeBlockOnlyTheSharedExpertUsesTensorParallelism) {
  ModelJob job = job_of(tiny_moe(), 2, {.tp = 2});
  EXPECT_EQ(mean(job, "tp"), (4 * 5 + 2 + 3) * kActivations / 2);
  job.model = tiny_moe({.count = 8, .per_token = 2, .width = 8, .shared_width = 8});
  EXPECT_EQ(mean(recomputing(Recompute::kMoe, job), "tp"),
            (4 * 5 + 4 * 7 + 2 + 3) * kActivations / 2);
}

TEST(Volumes, LatentAttentionGathersItsLatentsButPassesExpandedKeysRoundTheRing) {
  const LatentAttention attention{
      .heads = 4, .q_rank = 6, .kv_rank = 5, .nope_dim = 4, .rope_dim = 2, .value_dim = 3};
  const Model model = tiny_model({attention, kTinyExperts});
  const ModelJob job = job_of(model, 2, {.tp = 2});
  constexpr int kEnds = (2 + 3) * 16;
  EXPECT_EQ(mean(job, "tp"), 24 * (4 * (2 * 16 + 3 * (6 + 5) + 2 * 2) + kEnds));
  EXPECT_EQ(mean(recomputing(Recompute::kFull, job), "tp"),
            24 * (4 * (3 * 16 + 4 * (6 + 5) + 3 * 2) + kEnds));
  EXPECT_EQ(mean(job_of(model, 2, {.cp = 2}), "cp"), 4 * 3 * 12 * (4 * (4 + 2 + 3)) * 2);
}

TEST(Volumes, RecomputingAttentionAddsALapOfTheContextRing) {
  const ModelJob job = job_of(tiny_dense(), 2, {.cp = 2});
  constexpr Bytes kLap = 4 * 12 * (2 * 4 * 2) * 2;
  EXPECT_EQ(mean(job, "cp"), 3 * kLap);
  EXPECT_EQ(mean(recomputing(Recompute::kSelective, job), "cp"), 4 * kLap);
}

TEST(Volumes, AllToAllSendsEachTokenOnceForEachOfItsExperts) {
  const ModelJob job = job_of(tiny_moe(), 8, {.ep = 4, .etp = 2});
  constexpr Bytes kRouted = 4 * 2 * kActivations;
  EXPECT_EQ(mean(job, "ep"), 4 * kRouted * 3 / 4);
  EXPECT_EQ(mean(job, "etp"), 4 * kRouted);
  EXPECT_EQ(mean(recomputing(Recompute::kMoe, job), "ep"), 6 * kRouted * 3 / 4);
  EXPECT_EQ(mean(recomputing(Recompute::kSelective, job), "ep"), mean(job, "ep"));
}

TEST(Volumes, AllGatherIsOneRingOverBothExpertAxes) {
  ModelJob job = job_of(tiny_moe(), 8, {.ep = 4, .etp = 2});
  job.dispatcher = Dispatcher::kAllGather;
  const Bytes routing = 24 * 8 * (2 + 2 + 1);  // weights each way, and the map
  EXPECT_EQ(mean(job, "ep"), 4 * 7 * (4 * kActivations + routing));
  EXPECT_EQ(mean(job, "etp"), 0);
}

TEST(Volumes, DeepEpSendsATokenToANodeOnce) {
  ModelJob job = job_of(tiny_moe(), 16, {.ep = 8, .etp = 2});
  job.dispatcher = Dispatcher::kDeepEp;
  // Of the 28 pairs of experts, 6 miss a node that hosts four.
  EXPECT_NEAR(bytes_of(job, "ep", 8).mean, 4 * 4 * kActivations * 22.0 / 28, 0.5);
  EXPECT_EQ(bytes_of(job, "ep", 16).mean, 0);
  EXPECT_THAT(error_of([&] { return bytes_of(job, "ep", 3); }), HasSubstr("fill whole nodes"));
}

TEST(Volumes, HybridEpSendsATokenToARankOnce) {
  ModelJob job = job_of(tiny_moe(), 2, {.ep = 2});
  job.dispatcher = Dispatcher::kHybridEp;
  EXPECT_NEAR(mean(job, "ep"), 4 * 4 * kActivations * 22.0 / 28, 0.5);
}

TEST(Volumes, LatentExpertsGetTokensAtTheirLatentSize) {
  const Model latent = tiny_moe({.count = 8, .per_token = 2, .width = 8, .latent = 4});
  EXPECT_EQ(4 * mean(job_of(latent, 4, {.ep = 4}), "ep"),
            mean(job_of(tiny_moe(), 4, {.ep = 4}), "ep"));
}

TEST(Volumes, ALayerOfOneBlockHasTheCollectivesOfOne) {
  const ModelJob job = job_of(tiny_model({.feed_forward = Mlp{32}}), 4, {.tp = 2, .cp = 2});
  EXPECT_EQ(mean(job, "tp"), (4 * 5 + 2 + 3) * kActivations / 4);
  EXPECT_EQ(mean(job, "cp"), 0);
}

// Half of what a rank holds goes to the other, in each of two passes through four layers.
TEST(Volumes, ARecurrenceTradesTokensForHeadsUnderContextParallelism) {
  const auto sent = [](const Mixer& mixer) {
    return mean(job_of(tiny_model({mixer}), 2, {.cp = 2}), "cp");
  };
  constexpr Bytes kForAnElement = 4 * 2 * 12 * 2 / 2;
  // The input, gate and output, the steps, and two vectors for each of two ranks.
  EXPECT_EQ(sent(Mamba2{.heads = 4, .head_dim = 8, .state = 5, .groups = 1}),
            kForAnElement * (3 * 32 + 4 + 2 * 2 * 5));
  // Queries and keys, the values, gate and output, and two scalars for each head.
  EXPECT_EQ(sent(DeltaAttention{.key_heads = 2, .key_dim = 3, .value_heads = 4, .value_dim = 5}),
            kForAnElement * (2 * 6 + 3 * 20 + 2 * 4));
}

TEST(Volumes, EveryResidualStreamCrossesThePipeline) {
  ModelJob job = job_of(tiny_dense(), 2, {.pp = 2});
  job.model.residual_streams = 4;
  EXPECT_EQ(mean(job, "pp"), 4 * kActivations);
}

TEST(Volumes, FromZeroTwoGradientTrafficGrowsWithTheMicroBatches) {
  ModelJob job = job_of(tiny_dense(), 2);
  job.global_batch = 2 * 5;
  const auto bytes_per_parameter = [&](int zero) {
    job.zero = zero;
    return 2.0 * mean(job, "dp") / count_parameters(job.model).total();
  };
  EXPECT_EQ(bytes_per_parameter(0), 2 * 4);
  EXPECT_EQ(bytes_per_parameter(1), 4 + 2);
  EXPECT_EQ(bytes_per_parameter(2), 5 * 4 + 2);
  job.reshard = Reshard::kAlways;
  EXPECT_EQ(bytes_per_parameter(3), 5 * (4 + 2 * 2));
}

TEST(Volumes, ATiedEmbeddingOrAnMtpLayerJoinsTheEndsOfThePipeline) {
  constexpr Bytes kGradient = 4 * 100 * 16;
  ModelJob job = job_of(tiny_dense(), 3, {.pp = 3});
  EXPECT_EQ(mean(job, "embedding"), 0);
  job.mtp = true;
  EXPECT_THAT(bytes_of(job, "embedding").by_stage, ElementsAre(kGradient, 0, kGradient));
  job.mtp = false;
  job.model.tied_embeddings = true;
  EXPECT_THAT(bytes_of(job, "embedding").by_stage, ElementsAre(kGradient, 0, kGradient));
}

TEST(Volumes, AnMtpLayerRunsOnTheLastStage) {
  ModelJob job = job_of(tiny_moe(), 4, {.pp = 2, .ep = 2});
  const Bytes layer = mean(job, "ep") / 2;
  job.mtp = true;
  EXPECT_THAT(bytes_of(job, "ep").by_stage, ElementsAre(2 * layer, 3 * layer));
}

}  // namespace
}  // namespace podfit
