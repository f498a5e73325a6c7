#include "cli/run.hpp"
#include "core/random.hpp"
#include "core/sequences.hpp"
#include "podfit/evaluate.hpp"
#include "timing/cases.hpp"

namespace podfit {
namespace {

using namespace detail;
using enum PipelineSchedule;

/// Equal layers, and an output head that takes no time to speak of.
ModelJob even_pipeline(PipelineSchedule schedule, int pp, int vpp, int micro_batches) {
  const Layer layer{GroupedAttention{.heads = 8, .kv_heads = 8, .head_dim = 512}, Mlp{16384}};
  return {.model = {.hidden = 4096, .vocabulary = 1, .layers = std::vector(pp * vpp, layer)},
          .ranks = pp,
          .parallel = {.pp = pp, .vpp = vpp},
          .global_batch = micro_batches,
          .seq_len = 4096,
          .schedule = schedule};
}

double compute_seconds(const ModelJob& job) {
  const TimeEstimate estimate =
      estimate_time(equal_pods(1, 1, job.ranks), derive_job(job, job.ranks), {job.ranks, {{0, 0}}},
                    {kPlain, derive_schedule(job)});
  return to_seconds(estimate.iteration - estimate.communication);
}

// In forward passes of a chunk, as DeepSeek's DualPipe README gives them with B = 2F and W = F.
TEST(ModelGraph, EachScheduleHasItsPublishedBubble) {
  const double forward = compute_seconds(even_pipeline(kOneFOneB, 1, 1, 1)) / 3;
  for (const int pp : {2, 4, 6, 8}) {
    for (const int micro_batches : {2 * pp, 4 * pp, 50 * pp}) {
      const auto bubble = [&](PipelineSchedule schedule, int vpp) {
        return (compute_seconds(even_pipeline(schedule, pp, vpp, micro_batches)) / forward) -
               (3 * vpp * micro_batches);
      };
      SCOPED_TRACE(testing::Message() << pp << " stages, " << micro_batches);
      EXPECT_NEAR(bubble(kOneFOneB, 1), 3 * (pp - 1), 0.05);
      EXPECT_NEAR(bubble(kOneFOneB, 3), 3 * (pp - 1), 0.1);
      EXPECT_NEAR(bubble(kZeroBubble, 1), pp - 1, 0.05);
      EXPECT_NEAR(bubble(kDualPipe, 1), pp - 2, 0.05);
      EXPECT_NEAR(bubble(kDualPipeV, 2), 2 * (pp - 1), 0.1);
    }
  }
}

TEST(ModelGraph, AnyNumberOfMicroBatchesInterleaves) {
  const double forward = compute_seconds(even_pipeline(kOneFOneB, 1, 1, 1)) / 3;
  for (const PipelineSchedule schedule : {kOneFOneB, kZeroBubble}) {
    for (int micro_batches = 1; micro_batches < 24; ++micro_batches) {
      const double passes = compute_seconds(even_pipeline(schedule, 5, 3, micro_batches)) / forward;
      EXPECT_GE(passes, 9 * micro_batches);
      EXPECT_LE(passes, (9 * micro_batches) + (3 * 15));
    }
  }
}

TEST(ModelGraph, EachRunOfAPipelineHasItsOwnBubble) {
  ModelJob job = even_pipeline(kOneFOneB, 4, 1, 24);
  job.framework = Framework::kTorchtitan;
  job.pipeline_runs = 3;
  EXPECT_NEAR(compute_seconds(job), 3 * compute_seconds(even_pipeline(kOneFOneB, 4, 1, 8)), 1e-6);

  job.zero = 3;
  job.ranks *= 2;
  const TimeModel model{.schedule = derive_schedule(job)};
  const Cluster cluster = equal_pods(2, 4, 1);
  const Placement placement = by_pod(8, 1, [](int task) { return task % 2; });
  EXPECT_NEAR(estimate_time(cluster, derive_job(job, 1), placement, model).iteration,
              estimate_time(cluster, derive_graph(model, 1), placement).iteration, 100);
}

ModelJob drawn_job(Random& random) {
  const auto pick = [&](std::initializer_list<int> choices) {
    return choices.begin()[random.below(static_cast<int>(choices.size()))];
  };
  ModelJob job{.model = find_preset(random.one_in(3) ? "Llama-3.1-70B" : "Mixtral-8x7B").value(),
               .parallel = {.tp = pick({1, 2, 4}), .cp = pick({1, 1, 2}), .pp = pick({2, 4})},
               .seq_len = 4096,
               .zero = pick({0, 1, 1, 3}),
               .recompute = static_cast<Recompute>(random.below(4)),
               .mtp = random.one_in(4),
               .schedule = static_cast<PipelineSchedule>(random.below(4)),
               .overlap_grad_reduce = !random.one_in(3),
               .overlap_param_gather = !random.one_in(3),
               .overlap_experts = random.one_in(3)};
  Parallel& sizes = job.parallel;
  if (job.schedule < kDualPipe) sizes.vpp = pick({1, 2, 3});
  if (job.model.is_moe()) {
    sizes.ep = pick({2, 4});
  } else if (random.one_in(2)) {
    sizes.order = "tp-cp-pp-dp";
  }
  job.ranks = 16 * sizes.pp;
  job.global_batch = 16 / (sizes.tp * sizes.cp) * pick({8, 14, 70, 122});
  return job;
}

TEST(ModelGraph, ItsStatedFormHasItsBytesAndItsTime) {
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const ModelJob job = drawn_job(random);
    TimeModel model{.schedule = derive_schedule(job)};
    model.hardware.scale_up_spans_pod = random.one_in(4);
    if (random.one_in(3)) model.schedule.overlap = {{"*", 0.25 * random.below(5)}};
    const int task = random.one_in(4) ? 2 : 4;
    const Cluster cluster = equal_pods(3, 32, task);
    const Placement placement = by_pod(job.ranks / task, task, [&](int number) {
      return static_cast<int>(child_seed(seed, number / 2) % 3);
    });
    const Job derived = derive_job(job, task);
    const Job stated = derive_graph(model, task);
    EXPECT_EQ(total_bytes(stated), total_bytes(derived));
    EXPECT_EQ(evaluate(cluster, stated, placement).traffic.cost,
              evaluate(cluster, derived, placement).traffic.cost);

    const TimeEstimate quick = estimate_time(cluster, derived, placement, model);
    const TimeEstimate whole = estimate_time(cluster, stated, placement, {model.hardware});
    EXPECT_NEAR(to_seconds(quick.iteration) / to_seconds(whole.iteration), 1, 0.005);
    EXPECT_NEAR(quick.bound, whole.bound, 1);
    EXPECT_LE(sum_of(quick.kinds, &KindTime::exposed), quick.communication);
    EXPECT_GE(quick.iteration, quick.least);
    EXPECT_GE(whole.iteration, whole.least);
  }
}

using GraphCommands = CliTest;

TEST_F(GraphCommands, AGraphFileIsTimedAsItsModelOnThatDevice) {
  const std::string job =
      " --model Mixtral-8x7B --ranks 64 --pp 4 --ep 8 --global-batch 256 --seq-len 4096 "
      "--schedule dualpipev --device a100";
  const std::string cluster = " --cluster data/clusters/half-occupied.json";
  static_cast<void>(output_of("traffic --graph --out graph.json" + job));
  static_cast<void>(output_of("place --out p.json" + cluster + job));
  const auto seconds = [&](const std::string& inputs) {
    return json_of("evaluate --placement p.json" + cluster + inputs)
        .root()
        .at("time_estimate")
        .at("iteration_seconds")
        .number();
  };
  EXPECT_NEAR(seconds(" --job graph.json --hardware dgx-a100") / seconds(job), 1, 1e-4);
  EXPECT_LT(seconds(job + " --peak-tflops 900"), 0.6 * seconds(job));
  expect_refusal("place --compute-efficiency 40" + cluster + job, "--compute-efficiency");
}

}  // namespace
}  // namespace podfit
