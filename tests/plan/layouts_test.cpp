#include "podfit/layouts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <set>
#include <utility>

#include "model/stages.hpp"
#include "plan/candidates.hpp"
#include "plan/megatron.hpp"
#include "plan/pipeline.hpp"
#include "plan/time_bound.hpp"
#include "podfit/evaluate.hpp"
#include "podfit/files.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "timing/graph/compute.hpp"

namespace podfit {
namespace {

using namespace detail::plan;
using testing::HasSubstr;
using testing::Not;

/// The job that `plan` makes of a fixed layout.
ModelJob planned_job(std::string_view model, int ranks, int batch, const Parallel& sizes,
                     int seq_len = 4096) {
  return valid_layouts({.job = {.model = *find_preset(model),
                                .ranks = ranks,
                                .ranks_per_node = 8,
                                .global_batch = batch,
                                .seq_len = seq_len},
                        .tp = sizes.tp,
                        .cp = sizes.cp,
                        .pp = sizes.pp,
                        .vpp = sizes.vpp,
                        .ep = sizes.ep,
                        .etp = 1,
                        .order = sizes.order})
      .front();
}

bool fits_with(ModelJob job, Recompute recompute, std::string_view device,
               const StorageWidths& widths = {}) {
  job.recompute = recompute;
  return estimate_memory(job, widths).total() <= find_accelerator(device)->usable_memory();
}

std::string flag_line(const ModelJob& job) {
  return fmt::format("{}", fmt::join(megatron_flags(job), " "));
}

TEST(LayoutMemory, AcceptsNvidiasRecipesWithNoMoreThanSelectiveRecomputation) {
  const auto fits = [](std::string_view model, int ranks, std::string_view device, int batch,
                       const Parallel& sizes) {
    return fits_with(planned_job(model, ranks, batch, sizes), Recompute::kSelective, device);
  };
  EXPECT_TRUE(fits("DeepSeek-V3", 1024, "h100", 8192, {.tp = 2, .pp = 8, .vpp = 4, .ep = 64}));
  EXPECT_TRUE(fits("Mixtral-8x7B", 64, "h100", 256, {.pp = 4, .vpp = 8, .ep = 8}));
  EXPECT_TRUE(fits("Mixtral-8x22B", 128, "h100", 256, {.tp = 2, .pp = 8, .vpp = 7, .ep = 8}));
  EXPECT_TRUE(fits("Qwen3-235B-A22B", 256, "h100", 2048, {.tp = 2, .pp = 8, .vpp = 4, .ep = 32}));
  EXPECT_TRUE(fits("Qwen3-235B-A22B", 256, "gb200", 8192, {.pp = 8, .vpp = 3, .ep = 32}));
  EXPECT_TRUE(fits("DeepSeek-V3", 256, "gb200", 4096, {.pp = 4, .vpp = 4, .ep = 64}));
  EXPECT_TRUE(fits("Kimi-K2", 256, "gb300", 4096, {.pp = 4, .vpp = 4, .ep = 64}));
}

// These ran in their makers' own frameworks, which save memory in ways that Megatron's flags do
// not.
TEST(LayoutMemory, AcceptsTheMakersOwnRuns) {
  const ModelJob deepseek = planned_job("DeepSeek-V3", 2048, 15360, {.pp = 16, .ep = 64});
  EXPECT_TRUE(fits_with(deepseek, Recompute::kMoe, "h800"));
  EXPECT_TRUE(fits_with(deepseek, Recompute::kSelective, "h800", {.activation = 1}));

  const Parallel kimi{.pp = 16, .vpp = 2, .ep = 16};
  EXPECT_TRUE(fits_with(planned_job("Kimi-K2", 2048, 16384, kimi), Recompute::kFull, "h800"));
  // At its smallest size the optimizer was offloaded.
  EXPECT_TRUE(fits_with(planned_job("Kimi-K2", 256, 16384, kimi), Recompute::kMoe, "h800",
                        {.optimizer = 0}));

  Parallel llama{.tp = 8, .pp = 16, .vpp = 8, .order = "tp-cp-ep-pp-dp"};
  for (const int ranks : {8192, 16384}) {
    EXPECT_TRUE(fits_with(planned_job("Llama-3.1-405B", ranks, 2048, llama, 8192), Recompute::kFull,
                          "h100"));
  }
  llama.cp = 16;
  EXPECT_TRUE(fits_with(planned_job("Llama-3.1-405B", 16384, 128, llama, 131072), Recompute::kFull,
                        "h100"));
}

TEST(LayoutMemory, RejectsClearMisfits) {
  const auto fits = [](const ModelJob& job) { return fits_with(job, Recompute::kFull, "h100"); };
  EXPECT_FALSE(fits(planned_job("Mixtral-8x7B", 64, 256, {})));  // 93 GB of weights
  EXPECT_FALSE(fits(planned_job("Llama-3.1-405B", 8192, 2048, {.tp = 8})));
  EXPECT_FALSE(fits(planned_job("DeepSeek-V3", 128, 1024, {.pp = 16, .ep = 8})));
  EXPECT_FALSE(fits(planned_job("Kimi-K2", 256, 16384, {.pp = 16, .vpp = 2, .ep = 16})));
  // The weights fit, but not a million tokens.
  EXPECT_FALSE(fits(planned_job("Llama-3.1-70B", 64, 64, {.tp = 8, .pp = 8}, 1 << 20)));
  const ModelJob for_gb300 = planned_job("Kimi-K2", 256, 4096, {.pp = 4, .vpp = 4, .ep = 64});
  EXPECT_FALSE(fits(for_gb300));
}

TEST(LayoutMemory, FollowsTheFormulasForMixtral) {
  ModelJob job = planned_job("Mixtral-8x7B", 64, 256, {.pp = 4, .ep = 8});
  constexpr Bytes kDense = 335'872'000 + (32'000 * 4096);
  constexpr Bytes kExpert = 1'409'286'144;
  constexpr Bytes kLayer = (4 * 4096) + (2 * 128 * 40) + (2 * (4096 + (3 * 14336)));
  const MemoryEstimate memory = estimate_memory(job);
  EXPECT_EQ(memory.stage, 0);
  EXPECT_EQ(memory.weights, 2 * (kDense + kExpert));
  EXPECT_EQ(memory.gradients, 4 * (kDense + kExpert));
  EXPECT_EQ(memory.optimizer, 12 * ((kDense / 16) + (kExpert / 2)));
  EXPECT_EQ(memory.activations, kLayer * 2 * 4096 * 8 * 4);  // 8 layers, 4 micro-batches

  job.zero = 0;
  EXPECT_EQ(estimate_memory(job).optimizer, 12 * (kDense + kExpert));
  job.recompute = Recompute::kFull;
  EXPECT_EQ(estimate_memory(job).activations, ((4096 * ((8 * 4) - 1)) + kLayer) * 2 * 4096);
}

TEST(LayoutMemory, FallsWithEachZeroStage) {
  ModelJob job = planned_job("Llama-3.1-70B", 64, 64, {.tp = 8});
  Bytes before = kMaxCost;
  for (job.zero = 0; job.zero <= 3; ++job.zero) {
    const Bytes needed = estimate_memory(job).total();
    EXPECT_LT(needed, before);
    before = needed;
  }
}

TEST(LayoutPipeline, AStageHoldsOnePassMoreThanItsWarmUp) {
  const ModelJob job = planned_job("Llama-3.1-70B", 4, 16, {.pp = 4, .vpp = 5});
  const std::vector<double> ones(20, 1);
  EXPECT_EQ(peak_held(job, 0, ones), (2 * 3) + (4 * 4) + 1);
  EXPECT_EQ(peak_held(job, 3, ones), (4 * 4) + 1);
  // The first chunk is the last to be freed, so two groups of it pile up.
  std::vector<double> first_only(20);
  first_only[0] = 1;
  EXPECT_EQ(peak_held(job, 0, first_only), 8);
}

// As in the table of DeepSeek's DualPipe README.
TEST(LayoutPipeline, TheOtherSchedulesHoldWhatTheirAuthorsSay) {
  ModelJob job = planned_job("Llama-3.1-70B", 8, 100, {.pp = 8});
  const std::vector<double> ones(16, 1);
  for (const auto& [schedule, held] : {std::pair{PipelineSchedule::kZeroBubble, 8},
                                       {PipelineSchedule::kDualPipe, 8 + 1},
                                       {PipelineSchedule::kDualPipeV, 16 + 1}}) {
    job.schedule = schedule;
    for (int stage = 0; stage < 8; ++stage) EXPECT_EQ(peak_held(job, stage, ones), held);
  }
}

TEST(LayoutMemory, DualPipeHoldsEachStageTwice) {
  ModelJob job = planned_job("Llama-3.1-70B", 8, 96, {.pp = 2});
  job.layers_per_chunk = {40, 40};
  const auto weights = static_cast<double>(estimate_memory(job).weights);
  job.schedule = PipelineSchedule::kDualPipe;
  EXPECT_NEAR(static_cast<double>(estimate_memory(job).weights) / weights, 2, 1e-6);
}

TEST(LayoutMemory, FollowsThePrecisionAndTheOverlap) {
  ModelJob job = planned_job("Mixtral-8x7B", 64, 256, {.pp = 4, .vpp = 2, .ep = 8});
  job.layers_per_chunk.clear();
  const Bytes chunk = estimate_memory(job).activations / 11;  // that the first stage holds
  job.overlap_experts = true;
  EXPECT_EQ(estimate_memory(job).activations, 12 * chunk);
  job.precision = Precision::kFp8;
  constexpr Bytes kProductInputs = (2 * 4096) + (2 * (4096 + 14336));
  EXPECT_EQ(estimate_memory(job).activations, 12 * (chunk - (kProductInputs * 4096 * 4)));
}

/// Of a job with one chunk, on a device that does an operation a second.
double operations(const ModelJob& job, bool has_fp8 = true) {
  const auto times =
      detail::timing::chunk_times(job, detail::model::pipeline_chunks(job).front(),
                                  {.peak_tflops = 1e-12, .efficiency = 1, .has_fp8 = has_fp8});
  return times.forward + times.backward;
}

TEST(LayoutCompute, IsSixOperationsForEachActiveParameterBesideAttentionAndRouting) {
  for (const std::string_view name : preset_names()) {
    ModelJob job = planned_job(name, 1, 1000, {}, 1);  // One token has next to no attention.
    double routing = 0;
    for (const Layer& layer : job.model.layers) {
      if (layer.is_moe()) routing += 12e3 * job.model.experts()->per_token * job.model.hidden;
    }
    const auto multiplied = static_cast<double>(count_parameters(job.model).active -
                                                (Bytes{job.model.vocabulary} * job.model.hidden));
    EXPECT_NEAR((operations(job) - (3 * routing)) / multiplied, 6, 0.01) << name;
    job.recompute = Recompute::kFull;
    EXPECT_NEAR((operations(job) - (4 * routing)) / multiplied, 7.9, 0.11) << name;
  }
}

TEST(LayoutCompute, FollowsWhatIsRecomputedAndPadded) {
  const ModelJob plain = planned_job("Mixtral-8x7B", 1, 1000, {});
  const auto added = [&](const auto& change) {
    ModelJob job = plain;
    change(job);
    return operations(job) - operations(plain);
  };
  const double full = added([](ModelJob& job) { job.recompute = Recompute::kFull; });
  EXPECT_NEAR(added([](ModelJob& job) {
                job.recompute = Recompute::kFull;
                job.recompute_every = 2;
              }) / full,
              0.5, 1e-9);
  const double attention = 32 * 4096.0 * 4096 * 32 * 256;
  EXPECT_NEAR(added([](ModelJob& job) { job.recompute = Recompute::kSelective; }) / attention, 1,
              1e-9);
  EXPECT_EQ(added([](ModelJob& job) { set_recompute(job, Recompute::kSelective); }), 0);
  const double experts = added([](ModelJob& job) { job.recompute = Recompute::kMoe; });
  EXPECT_NEAR(added([](ModelJob& job) { job.capacity_factor = 2; }) / experts, 3, 1e-3);
}

TEST(LayoutCompute, Fp8HalvesTheLayersProductsOnADeviceThatHasIt) {
  ModelJob job = planned_job("Llama-3.1-405B", 1, 1000, {}, 1);
  const double in_bf16 = operations(job);
  job.precision = Precision::kFp8;
  const double head = 6.0 * job.model.vocabulary * job.model.hidden;
  EXPECT_NEAR((operations(job) - head) / (in_bf16 - head), 0.5, 1e-4);
  EXPECT_EQ(operations(job, find_accelerator("a100")->has_fp8), in_bf16);
}

TEST(MegatronFlags, StateAnUnevenPipelineAsALayoutString) {
  ModelJob job = planned_job("DeepSeek-V3", 1024, 8192, {.tp = 2, .pp = 8, .vpp = 4, .ep = 64});
  job.dispatcher = Dispatcher::kDeepEp;
  job.recompute = Recompute::kSelective;
  job.overlap_experts = true;
  job.layers_per_chunk.assign(32, 2);
  job.layers_per_chunk.front() = 1;
  job.layers_per_chunk.back() = 0;
  EXPECT_EQ(flag_line(job),
            "--tensor-model-parallel-size 2 --sequence-parallel --context-parallel-size 1 "
            "--pipeline-model-parallel-size 8 --pipeline-model-parallel-layout Et|(tt|)*30L "
            "--expert-model-parallel-size 64 --expert-tensor-parallel-size 1 "
            "--moe-token-dispatcher-type flex --moe-flex-dispatcher-backend deepep "
            "--moe-grouped-gemm --overlap-moe-expert-parallel-comm --seq-length 4096 "
            "--micro-batch-size 1 --global-batch-size 8192 --recompute-granularity selective "
            "--recompute-modules layernorm mla_up_proj moe_act --overlap-grad-reduce "
            "--use-distributed-optimizer --overlap-param-gather");

  job.parallel.vpp = 1;
  job.layers_per_chunk = {9, 8, 8, 8, 8, 8, 7, 5};
  job.mtp = true;
  EXPECT_THAT(error_of([&] { return flag_line(job); }), HasSubstr("needs virtual stages"));
  job.overlap_experts = false;
  EXPECT_THAT(flag_line(job), HasSubstr(" Et*9|(t*8|)*5t*7|t*5mL "));
  EXPECT_THAT(flag_line(job), HasSubstr("--mtp-num-layers 1"));
  EXPECT_THAT(flag_line(job), Not(HasSubstr("--overlap-moe")));
}

TEST(MegatronFlags, StateTheOrderAndAGroupSizeThatMegatronAccepts) {
  // 10 micro-batches in groups of 4 would leave a group of 2.
  ModelJob job =
      planned_job("Llama-3.1-70B", 64, 20, {.tp = 8, .pp = 4, .vpp = 2, .order = "tp-cp-ep-pp-dp"});
  job.layers_per_chunk.clear();
  EXPECT_THAT(flag_line(job), HasSubstr("--num-virtual-stages-per-pipeline-rank 2 "
                                        "--microbatch-group-size-per-virtual-pipeline-stage 5 "
                                        "--use-tp-pp-dp-mapping"));
  EXPECT_THAT(flag_line(job), Not(HasSubstr("expert")));
  job.global_batch = 6;
  EXPECT_THAT(error_of([&] { return megatron_flags(job); }),
              HasSubstr("at least pp micro-batches"));
}

TEST(MegatronFlags, StateAHybridsPipelineInItsPattern) {
  ModelJob job = planned_job("Mixtral-8x7B", 16, 64, {.pp = 2, .vpp = 2, .ep = 8});
  const Layer usual = job.model.layers[0];
  const Layer mamba{Mamba2{.heads = 8, .head_dim = 64, .state = 128, .groups = 8}};
  const Layer experts{.feed_forward = usual.feed_forward};
  job.model.layers = {mamba, experts, {usual.mixer}, experts, mamba, experts};
  job.layers_per_chunk = {2, 1, 2, 1};
  job.mtp = true;
  EXPECT_THAT(flag_line(job), HasSubstr("-size 2 --hybrid-layer-pattern ME|*|EM|E/*E --expert"));
  EXPECT_TRUE(need_of_expert_overlap(job));
}

TEST(MegatronFlags, OverlapExpertsOnlyWhereMegatronAcceptsIt) {
  const auto overlaps = [](int pp, int residual_streams, bool mtp) {
    ModelJob job = planned_job("Mixtral-8x7B", 16, 64, {.pp = pp, .vpp = pp, .ep = 8});
    job.model.residual_streams = residual_streams;
    job.mtp = mtp;
    return !need_of_expert_overlap(job);
  };
  EXPECT_TRUE(overlaps(1, 4, false));
  EXPECT_TRUE(overlaps(2, 1, true));
  EXPECT_FALSE(overlaps(2, 4, false));
  EXPECT_FALSE(overlaps(1, 1, true));
}

TEST(MegatronFlags, NeverJoinFsdpToAPipeline) {
  ModelJob job = planned_job("Llama-3.1-70B", 64, 64, {.pp = 4});
  job.zero = 2;
  job.layers_per_chunk.clear();
  EXPECT_THAT(error_of([&] { return megatron_flags(job); }), HasSubstr("needs pp 1"));
  for (const ModelJob& layout : valid_layouts({.job = job})) EXPECT_EQ(layout.parallel.pp, 1);
}

TEST(MegatronEnvironment, DependsOnTheDeviceAndOnFsdp) {
  ModelJob job = planned_job("Llama-3.1-70B", 64, 64, {.tp = 2});
  const auto connections = [&](std::string_view device) {
    return megatron_environment(job, *find_accelerator(device))["CUDA_DEVICE_MAX_CONNECTIONS"];
  };
  EXPECT_EQ(connections("h100"), "1");
  EXPECT_EQ(connections("b200"), "");
  job.zero = 3;
  EXPECT_EQ(connections("h100"), "32");
  job = planned_job("Mixtral-8x7B", 16, 64, {.tp = 2, .ep = 8});
  job.overlap_experts = true;
  EXPECT_EQ(connections("h100"), "32");
}

TEST(Accelerators, EachBringsItsOwnNetwork) {
  const auto network = [](std::string_view device) {
    return LayoutOptions{.accelerator = *find_accelerator(device)}.network();
  };
  for (const std::string_view device : accelerator_names()) {
    EXPECT_EQ(network(device).scale_up_spans_pod, device.starts_with("gb")) << device;
  }
  EXPECT_EQ(network("h800").scale_up_rate, 200);
}

class LayoutRanks : public testing::Test {
 protected:
  const Cluster cluster = read_cluster(source_path("data/clusters/nvl72.json"));
  const LayoutSpace space{.job = {.model = *find_preset("Mixtral-8x7B"),
                                  .ranks = 96,
                                  .global_batch = 96,
                                  .seq_len = 2048},
                          .vpp = 1,
                          .etp = 1};
  LayoutOptions options{.top = 1000};
};

TEST_F(LayoutRanks, EachLayoutFitsIsPlacedAsAloneAndStandsInOrder) {
  Solver solver(2);
  const LayoutRanking ranking = rank_layouts(solver, cluster, space, options);
  EXPECT_GT(ranking.valid, ranking.fitting);
  EXPECT_EQ(ranking.placed, ranking.fitting);
  ASSERT_EQ(std::ssize(ranking.best), ranking.placed);

  std::set<std::string> seen;
  Nanoseconds before = 0;
  for (const RankedLayout& layout : ranking.best) {
    EXPECT_TRUE(seen.insert(flag_line(layout.job)).second);
    EXPECT_LE(layout.memory.total(), options.accelerator.usable_memory());
    EXPECT_TRUE(!layout.job.overlap_experts || layout.job.parallel.pp == 1);
    EXPECT_EQ(layout.job.recompute == Recompute::kNone,
              fits_with(layout.job, Recompute::kNone, "h100"));
    EXPECT_LE(std::exchange(before, layout.time.iteration), layout.time.iteration);
    const Job job = derive_job(layout.job, 4);
    EXPECT_EQ(layout.placement, solver.place(cluster, job, options.search).placement);
    EXPECT_EQ(layout.cost, evaluate(cluster, job, layout.placement).traffic.cost);
  }
}

TEST_F(LayoutRanks, ARuleBindsOnlyTheLayoutsWithItsKind) {
  options.search.rules.keep = {{.kind = "dp"}, {.kind = "cp"}};  // No layout here has cp.
  Solver solver(2);
  const LayoutRanking ranking = rank_layouts(solver, cluster, space, options);
  EXPECT_LT(ranking.placed, ranking.fitting);
  for (const RankedLayout& layout : ranking.best) {
    for (const KindEvaluation& kind :
         evaluate(cluster, derive_job(layout.job, 4), layout.placement).kinds) {
      EXPECT_TRUE(kind.name != "dp" || kind.groups_split == 0);
    }
  }
}

TEST_F(LayoutRanks, AShortTableIsTheHeadOfTheFullOne) {
  Solver solver(2);
  for (const std::vector<Keep>& keep : {std::vector<Keep>(), {{"dp"}}, {{"ep"}, {"edp"}}}) {
    options.search.rules.keep = keep;
    options.top = 1000;
    const LayoutRanking full = rank_layouts(solver, cluster, space, options);
    options.top = 3;
    const LayoutRanking head = rank_layouts(solver, cluster, space, options);
    EXPECT_EQ(head.placed, full.placed);
    ASSERT_EQ(head.best.size(), 3);
    for (std::size_t row = 0; row < head.best.size(); ++row) {
      EXPECT_EQ(flag_line(head.best[row].job), flag_line(full.best[row].job));
      EXPECT_EQ(head.best[row].placement, full.best[row].placement);
    }
  }
}

// Tasks of 5 ranks cut across the groups, and leave a short one.
TEST(TimeBound, IsNeverAboveTheEstimateAndMostlyNearIt) {
  const Cluster cluster = read_cluster(source_path("data/clusters/half-occupied.json"));
  Solver solver(2);
  for (const auto& [network, size] :
       {std::pair{"meta-roce", 8}, {"meta-roce", 2}, {"dgx-a100", 5}, {"nvl72", 8}}) {
    SCOPED_TRACE(fmt::format("{} with tasks of {}", network, size));
    const LayoutSpace space{.job = {.model = *find_preset("Mixtral-8x7B"),
                                    .ranks = 96,
                                    .ranks_per_node = size,
                                    .global_batch = 96,
                                    .seq_len = 6144},
                            .vpp = size == 2 ? 2 : 1};
    const LayoutOptions options{.hardware = find_hardware(network), .top = 10'000};
    const TimeBound bound(cluster, *options.hardware, space.job.ranks, size);
    const LayoutRanking ranking = rank_layouts(solver, cluster, space, options);
    int near = 0;
    for (const RankedLayout& layout : ranking.best) {
      const Nanoseconds least = bound.iteration(layout.schedule);
      EXPECT_LE(least, layout.time.iteration) << flag_line(layout.job);
      near += least >= layout.time.iteration * 3 / 4 ? 1 : 0;
    }
    if (size == 8) {
      EXPECT_GT(near, ranking.placed / 2);
    }
  }
}

// With so many micro-batches, the estimate comes from two shorter runs.
TEST(TimeBound, PrunesNothingFromAnyTableUnderAnySchedule) {
  const Cluster cluster = read_cluster(source_path("data/clusters/nvl72.json"));
  Solver solver(2);
  for (const auto schedule : {PipelineSchedule::kOneFOneB, PipelineSchedule::kZeroBubble,
                              PipelineSchedule::kDualPipe, PipelineSchedule::kDualPipeV}) {
    SCOPED_TRACE(name_of(schedule));
    const LayoutSpace space{.job = {.model = *find_preset("Qwen3-235B-A22B"),
                                    .ranks = 256,
                                    .global_batch = 8192,
                                    .seq_len = 4096,
                                    .schedule = schedule},
                            .cp = 1,
                            .ep = 32,
                            .etp = 1};
    LayoutOptions options{.accelerator = *find_accelerator("gb200"), .top = 1000};
    const LayoutRanking full = rank_layouts(solver, cluster, space, options);
    const TimeBound bound(cluster, options.network(), space.job.ranks, 4);
    for (const RankedLayout& layout : full.best) {
      const Nanoseconds least = bound.iteration(layout.schedule);
      EXPECT_LE(least, layout.time.iteration) << layout_name(layout.job.parallel);
      EXPECT_GE(least, layout.time.iteration * 3 / 4) << layout_name(layout.job.parallel);
    }
    options.top = 3;
    const LayoutRanking head = rank_layouts(solver, cluster, space, options);
    for (int row = 0; row < options.top; ++row) {
      EXPECT_EQ(layout_name(head.best.at(row).job.parallel),
                layout_name(full.best.at(row).job.parallel));
    }
  }
}

TEST_F(LayoutRanks, BadFiguresAreRefused) {
  Solver solver(1);
  const auto refusal = [&](const LayoutSpace& tried) {
    return error_of([&] { return rank_layouts(solver, cluster, tried, options); });
  };
  LayoutSpace bad = space;
  bad.pp = 0;
  EXPECT_THAT(refusal(bad), HasSubstr("a parallel size must be from 1"));
  EXPECT_THAT(refusal({.job = {.model = space.job.model, .ranks = 8}}), HasSubstr("global_batch"));
  options.top = 0;
  EXPECT_THAT(refusal(space), HasSubstr("top must be from 1"));
}

}  // namespace
}  // namespace podfit
