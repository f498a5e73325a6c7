#include <gmock/gmock.h>

#include "model/exchanges.hpp"
#include "model/jobs.hpp"
#include "support/errors.hpp"

namespace podfit {
namespace {

// The tiny models' weights: a dense layer has 768 in attention, 1,536 in its MLP and 32 in norms.
constexpr Bytes kDenseLayers = 4 * (768 + 1536 + 32);
constexpr Bytes kEmbeddingWeights = 1600;
constexpr Bytes kHeadWeights = 1600 + 16;
constexpr Bytes kDenseWeights = kDenseLayers + kEmbeddingWeights + kHeadWeights;
/// What a rank sends in one gather of 24 tokens over two ranks.
constexpr Bytes kPairGather = 24 * 16;

ModelJob torchtitan_job(Model model, int ranks, Parallel parallel = {}) {
  ModelJob job = job_of(std::move(model), ranks, std::move(parallel));
  job.framework = Framework::kTorchtitan;
  job.zero = 3;
  return job;
}

TEST(Sharding, MegatronFsdpGathersTheEndsOnceAndFsdp2KeepsOnlyTheHead) {
  ModelJob job = job_of(tiny_dense(), 2);
  job.zero = 3;
  job.global_batch *= 3;
  const Bytes reduced = 3 * 2 * kDenseWeights;
  EXPECT_EQ(bytes_of(job, "dp").mean,
            reduced + 6 * kDenseLayers + kEmbeddingWeights + kHeadWeights);
  job.framework = Framework::kTorchtitan;
  EXPECT_EQ(bytes_of(job, "dp").mean, reduced + 6 * kDenseWeights - 3 * kHeadWeights);
  job.reshard = Reshard::kAlways;
  EXPECT_EQ(bytes_of(job, "dp").mean, reduced + 6 * kDenseWeights);
  job.reshard = Reshard::kNever;
  EXPECT_EQ(bytes_of(job, "dp").mean, reduced + 3 * kDenseWeights);
}

TEST(Sharding, TorchtitansPipelineGathersAndReducesOnceARun) {
  ModelJob job = torchtitan_job(tiny_dense(), 4, {.pp = 2});
  job.global_batch *= 8;
  job.pipeline_runs = 2;
  EXPECT_EQ(bytes_of(job, "dp").by_stage[0], 2 * 3 * (kDenseLayers / 2 + kEmbeddingWeights));
  job.reshard = Reshard::kAlways;
  EXPECT_THAT(error_of([&] { validate(job); }), ::testing::HasSubstr("reshard 'always'"));
}

TEST(Sharding, ReplicasAllReduceTheirShards) {
  ModelJob job = job_of(tiny_dense(), 4);
  job.replicas = 2;
  const Pairs pairs = pairs_of(derive_job(job, 1), "dp");
  EXPECT_EQ(pairs.size(), 8);
  EXPECT_EQ(pairs.at({0, 1}), 3 * kDenseWeights);
  EXPECT_EQ(pairs.at({0, 2}), 2 * kDenseWeights);
}

TEST(Sharding, TwoOptimizersEachGatherAllWeightsWithoutOverlap) {
  ModelJob job = job_of(tiny_moe(), 4, {.ep = 2});
  const Bytes overlapped = bytes_of(job, "edp").mean;
  job.overlap_param_gather = false;
  EXPECT_EQ(bytes_of(job, "edp").mean * 6, overlapped * 8);
  job.parallel.ep = 1;
  EXPECT_EQ(bytes_of(job, "edp").mean, 4 * 8 * 3 * 16 * 8 * 6 * 3 / 4);
}

TEST(DualPipe, StagesShareTheTokensOfTwoChunksAndSumTheirGradients) {
  ModelJob job = job_of(tiny_dense(), 16, {.tp = 2, .pp = 4});
  job.global_batch *= 8;
  const KindBytes one_way = bytes_of(job, "tp");
  const KindBytes activations = bytes_of(job, "pp");
  job.schedule = PipelineSchedule::kDualPipe;
  EXPECT_EQ(bytes_of(job, "tp").by_stage[0], (one_way.by_stage[0] + one_way.by_stage[3]) / 2);
  EXPECT_EQ(bytes_of(job, "pp").by_stage, activations.by_stage);

  const Bytes of_inner_stage = 2 * ((768 + 1536) / 2 + 32);
  const Pairs pairs = pairs_of(derive_job(job, 1), "dp");
  EXPECT_EQ(pairs.at({4, 6}), 3 * of_inner_stage);
  EXPECT_EQ(pairs.at({4, 8}), 2 * of_inner_stage);
  EXPECT_EQ(pairs.at({0, 12}), pairs.at({12, 0}));
  for (const auto& exchange : detail::model::list_exchanges(job, 1)) {
    if (exchange.route != detail::model::Route::kMirror) continue;
    EXPECT_EQ(exchange.moments.after, exchange.moments.sum());
  }
}

TEST(TensorTraffic, TorchtitanKeepsItsGathersUnlessItRecomputes) {
  ModelJob job = torchtitan_job(tiny_dense(), 2, {.tp = 2});
  EXPECT_EQ(bytes_of(job, "tp").mean, (4 + 8 * 4) * kPairGather);
  job.recompute = Recompute::kSelective;
  EXPECT_EQ(bytes_of(job, "tp").mean, (4 + 8 * 5) * kPairGather);
  job.recompute = Recompute::kFull;
  job.recompute_every = 3;
  EXPECT_EQ(bytes_of(job, "tp").mean, (4 + 8 * 4 + 2 * 2) * kPairGather);
}

TEST(TensorTraffic, TorchtitanSumsTheGradientsOfLatentProjectionsWhateverTheTokens) {
  const LatentAttention latent{
      .heads = 4, .q_rank = 6, .kv_rank = 4, .rope_dim = 2, .value_dim = 4};
  const ModelJob job = torchtitan_job(tiny_model({latent, Mlp{32}}), 4, {.tp = 2});
  EXPECT_EQ(bytes_of(job, "tp").mean, (4 + 8 * 4) * kPairGather + 4 * 16 * (6 + 4 + 2) * 2);
}

TEST(TensorTraffic, MoreRanksThanKvHeadsGatherQueriesKeysAndValues) {
  const Bytes width = (5 + 8 * 5) * 16 + 4 * 2 * (16 + 16);
  EXPECT_EQ(bytes_of(job_of(tiny_dense(), 4, {.tp = 4}), "tp").mean, 24 * width * 2 * 3 / 4);
}

TEST(ContextTraffic, FollowsWhatIsRecomputedAndWhoseRingItIs) {
  const Bytes hop = 4 * 6 * 16 * 2;
  ModelJob job = job_of(tiny_dense(), 4, {.cp = 4});
  job.recompute = Recompute::kSelective;
  EXPECT_EQ(bytes_of(job, "cp").mean, 4 * 3 * hop);
  job.recompute_modules = "layernorm";
  EXPECT_EQ(bytes_of(job, "cp").mean, 3 * 3 * hop);
  job.framework = Framework::kTorchtitan;
  EXPECT_EQ(pairs_of(derive_job(job, 1), "cp").at({0, 1}), (2 * 3 + 2 * 4) * hop);
}

TEST(ExpertTraffic, CountsPaddingAndTheRoutersType) {
  ModelJob job = job_of(tiny_moe(), 4, {.ep = 2, .etp = 2});
  job.capacity_factor = 1.1;  // 6.6 rows for an expert become 7.
  EXPECT_EQ(bytes_of(job, "ep").mean, 4 * 4 * (8 * 7) * 16 * 2 / 2);
  job.router_bytes = 4;
  EXPECT_EQ(bytes_of(job, "etp").mean, 4 * 2 * (8 * 7) * 16 * (2 + 4));
}

}  // namespace
}  // namespace podfit
