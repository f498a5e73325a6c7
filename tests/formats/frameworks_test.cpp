#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "podfit/files.hpp"
#include "podfit/layouts.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace podfit {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

ModelJob configured(Framework framework, const std::string& text, const JobFlags& flags) {
  TempFolder folder;
  return std::get<ModelJob>(read_framework_job(framework, folder.write("run", text), flags).job);
}

const std::string kMegatronSizes =
    "--num-layers 6 --hidden-size 64 --num-attention-heads 4 --vocab-size 300 --seq-length 32 "
    "--micro-batch-size 2 --bf16\n";

ModelJob with_arguments(const std::string& more, const JobFlags& flags = {{"ranks", "8"}}) {
  return configured(Framework::kMegatron, kMegatronSizes + more, flags);
}

std::string argument_error(const std::string& more) {
  return error_of([&] { return with_arguments(more); });
}

ModelJob with_keys(const std::string& text) {
  return configured(Framework::kTorchtitan, text, {{"ranks", "32"}, {"model", "Qwen3-30B-A3B"}});
}

TEST(MegatronArguments, HaveMegatronsDefaults) {
  const ModelJob job = with_arguments("--tensor-model-parallel-size 2");
  EXPECT_EQ(job.global_batch, 8);
  EXPECT_EQ(job.model.vocabulary, 512);
  EXPECT_TRUE(job.model.tied_embeddings);
  EXPECT_EQ(job.model.layers[0], (Layer{GroupedAttention{4, 4, 16}, Mlp{256, false}}));
  EXPECT_EQ(job.zero, 0);
  EXPECT_EQ(job.grad_bytes, 4);
  EXPECT_FALSE(job.sequence_parallel || job.overlap_grad_reduce || job.overlap_param_gather);
  EXPECT_EQ(with_arguments("--num-experts 4").dispatcher, Dispatcher::kAllGather);
}

TEST(MegatronArguments, ComeFromAScriptThatIsNeverRun) {
  const ModelJob job = configured(Framework::kMegatron,
                                  "\xEF\xBB\xBF#!/bin/bash\r\n"
                                  R"sh(
    export GPUS=4; NODES=${SLURM_NNODES:-"4"}
    TP=$((GPUS / 2))  # it's small
    if [ ! -f pretrain_gpt.py ]; then echo "--- no pretrain_gpt.py"; exit 1; fi
    mkdir -p "$(dirname $OUT)"
    if [ -n "$KEY" ]; then LOG="--wandb-project x"; else LOG=""; fi
    MODEL_ARGS=(
      --num-layers 4 --hidden-size=64  # --swiglu
      --num-attention-heads '4' --vocab-size 256
      --num-experts 4 --moe-layer-freq "([0]*1+[1]*3)"
    )
    MODEL_ARGS+=(--sequence-parallel)
    UNUSED=(--context-parallel-size 2)
    BATCH="--seq-length 32 \
           --micro-batch-size 1"
    torchrun --nnodes $NODES --nproc_per_node=$GPUS --master_addr $HOST pretrain_gpt.py \
      "${MODEL_ARGS[@]}" $BATCH $LOG --save $OUT/x --bf16 \
      --tensor-model-parallel-size ${TP} "$@" 2>&1 | tee log
    echo done)sh",
                                  {});
  EXPECT_EQ(job.ranks, 16);
  EXPECT_EQ(job.ranks_per_node, 4);
  EXPECT_EQ(job.parallel.tp, 2);
  EXPECT_EQ(job.parallel.cp, 1);
  EXPECT_EQ(job.seq_len, 32);
  EXPECT_EQ(job.model.layers[0].feed_forward, FeedForward(Mlp{256, false}));
  EXPECT_TRUE(job.model.layers[1].is_moe());
}

int context_size_after(const std::string& script) {
  const std::string text = "CP=1; KIND=${1:-long}; N=4; NONE=\"\"\n" + script +
                           "\ntorchrun pretrain_gpt.py --context-parallel-size $CP " +
                           kMegatronSizes;
  return configured(Framework::kMegatron, text, {{"ranks", "8"}}).parallel.cp;
}

TEST(MegatronArguments, FollowTheBranchesThatTheScriptDecides) {
  const std::pair<std::string, int> cases[] = {
      {R"(if [[ "$KIND" == "long" ]]; then CP=2; else CP=4; fi)", 2},
      {"if [ $N -lt 4 ]\nthen CP=8\nelif [ $N -le 4 ]; then CP=4\nelse CP=2\nfi", 4},
      {R"(if [ -f x ] || [ -z "$NONE" ]; then CP=2; fi)", 2},
      {"if [ $N != 4 ]; then if [ $N = 4 ]; then CP=2; else CP=4; fi; fi", 1},
      {"if [ $N = 5 ]; then torchrun pretrain_gpt.py --swiglu; fi", 1},
      {"[ $KIND = short ] && CP=2", 1},
      {"[ $KIND = short ] && CP=2 || CP=4", 4},
      {"[ $KIND = long ] && CP=2 || CP=4", 2},
      {"[ $N -gt 2 ] || {\n N=1; CP=2\n}", 1},
      {"[ -d out ] || { echo none; exit 1; }; CP=2", 2}};
  for (const auto& [script, size] : cases) EXPECT_EQ(context_size_after(script), size) << script;
}

TEST(MegatronArguments, KeepWhatABranchOnlyAddsTo) {
  const ModelJob job = with_arguments(R"(--lr 1
    A="--context-parallel-size 2"; if [ -f x ]; then A="$A --log-interval 1"; fi
    --data-path 0.5 $DATA $A)");
  EXPECT_EQ(job.parallel.cp, 2);
}

TEST(MegatronArguments, RefuseTheBranchesThatOnlyAShellDecides) {
  for (const std::string script :
       {"[ -f x ] && CP=2", "if [ $UNSET = 1 ]; then CP=2; fi", "[[ $KIND == l* ]] && CP=2",
        "if [ $N = 4 ] && grep a b; then CP=2; fi", "[ -f x ] && N=5\n[ $N = 4 ] && CP=2"}) {
    EXPECT_THAT(error_of([&] { return context_size_after(script); }),
                HasSubstr("depends on a condition"))
        << script;
  }
}

TEST(MegatronArguments, CutThePipelineInEachWay) {
  const auto chunks = [](const std::string& more) {
    return with_arguments("--pipeline-model-parallel-size 2 " + more).layers_per_chunk;
  };
  EXPECT_THAT(chunks("--decoder-last-pipeline-num-layers 2"), ElementsAre(4, 2));
  EXPECT_THAT(chunks("--pipeline-model-parallel-layout Et*3|(t|)*2,tL"), ElementsAre(3, 1, 1, 1));
  EXPECT_THAT(
      chunks("--account-for-embedding-in-pipeline-split --account-for-loss-in-pipeline-split "
             "--num-layers-per-virtual-pipeline-stage 2"),
      ElementsAre(1, 2, 2, 1));
}

TEST(MegatronArguments, YieldToFlags) {
  const ModelJob job = with_arguments("--tensor-model-parallel-size $TP",
                                      {{"ranks", "8"}, {"tp", "4"}, {"zero", "2"}});
  EXPECT_EQ(job.parallel.tp, 4);
  EXPECT_EQ(job.global_batch, 4);
  EXPECT_EQ(job.zero, 2);
}

TEST(MegatronArguments, AreRefusedByNameAndLine) {
  EXPECT_THAT(argument_error("\n--rampup-batch-size 1 1 9"),
              HasSubstr("run: line 3: '--rampup-batch-size' changes the traffic"));
  EXPECT_THAT(argument_error("--new-trick"), HasSubstr("line 2: '--new-trick' is unknown"));
  EXPECT_THAT(argument_error("--context-parallel-size $CP"), HasSubstr("depends on '$CP'"));
  EXPECT_THAT(argument_error("--lr 1 $EXTRA_ARGS"), HasSubstr("depends on '$EXTRA_ARGS'"));
  EXPECT_THAT(argument_error("--lr 1 $PARALLEL"), HasSubstr("depends on '$PARALLEL'"));
  EXPECT_THAT(argument_error("if x; then A=--swiglu; fi\n--lr 1 $A"),
              HasSubstr("'--swiglu' depends on a condition"));
  EXPECT_THAT(argument_error("--context-parallel-size 2 --cp-comm-type a2a"),
              HasSubstr("only p2p"));
  EXPECT_THAT(argument_error("--save 'x"), HasSubstr("line 2: the ' is never closed"));
  EXPECT_THAT(error_of([] { return with_arguments("", {}); }), HasSubstr("pass --ranks"));
}

TEST(MegatronArguments, ReadBackWhatAPlanPrints) {
  const ModelJob planned{.model = *find_preset("DeepSeek-V3"),
                         .ranks = 512,
                         .parallel = {.tp = 2, .pp = 8, .vpp = 2, .ep = 32, .etp = 1},
                         .global_batch = 1024,
                         .seq_len = 4096,
                         .dispatcher = Dispatcher::kDeepEp,
                         .grad_bytes = 2,
                         .recompute = Recompute::kMoe,
                         .mtp = true};
  std::string text;
  for (const std::string& word : megatron_flags(planned)) text += "'" + word + "' ";
  const ModelJob read =
      configured(Framework::kMegatron, text, {{"ranks", "512"}, {"model", "DeepSeek-V3"}});
  const auto stages = [](const ModelJob& job) {
    std::vector<std::vector<Bytes>> all;
    for (const KindBytes& kind : bytes_per_rank(job, 8)) all.push_back(kind.by_stage);
    return all;
  };
  EXPECT_EQ(stages(read), stages(planned));
}

TEST(TorchtitanConfig, HasTorchtitansDefaults) {
  const ModelJob job = with_keys("[metrics]\nlog_freq = 1\n");
  EXPECT_EQ(job.framework, Framework::kTorchtitan);
  EXPECT_EQ(job.zero, 3);
  EXPECT_EQ(job.micro_batch, 8);
  EXPECT_EQ(job.global_batch, 256);
  EXPECT_EQ(job.recompute, Recompute::kFull);
  EXPECT_EQ(job.recompute_every, 2);
}

TEST(TorchtitanConfig, GivesThePipelineAndTheReplicas) {
  const ModelJob job = with_keys(R"(
    training = {local_batch_size = 4, global_batch_size = 128}
    activation_checkpoint.mode = "none"
    [parallelism]
    data_parallel_replicate_degree = 2
    pipeline_parallel_degree = 2
    pipeline_parallel_schedule = "DualPipeV"
    expert_parallel_degree = 4)");
  EXPECT_EQ(job.schedule, PipelineSchedule::kDualPipeV);
  EXPECT_THAT(job.layers_per_chunk, ElementsAre(12, 13, 12, 11));
  EXPECT_EQ(job.replicas, 2);
  EXPECT_EQ(job.pipeline_runs, 2);
  EXPECT_TRUE(job.overlap_experts);
}

TEST(TorchtitanConfig, TakesTheEarlierNamesOfKeys) {
  const std::string text = R"(
    training.batch_size = 2
    float8 = {enable_fsdp_float8_all_gather = true, filter_fqns = ["output"]}
  )";
  const auto read = [](const std::string& keys) {
    return configured(Framework::kTorchtitan, keys, {{"ranks", "32"}, {"model", "Llama-3.1-405B"}});
  };
  EXPECT_EQ(read(text).global_batch, 64);
  EXPECT_EQ(read(text).weight_bytes, 2);
  const ModelJob converted = read(text + R"(model.converters = ["float8"])");
  EXPECT_EQ(converted.precision, Precision::kFp8);
  EXPECT_EQ(converted.weight_bytes, 1);
}

TEST(TorchtitanConfig, IsRefusedByKeyAndLine) {
  const auto error = [](const std::string& text) {
    return error_of([&] { return with_keys(text); });
  };
  EXPECT_THAT(error("[parallelism]\ntensor_parallel_degree = 2\ndisable_loss_parallel = true"),
              HasSubstr("run: line 3: 'parallelism.disable_loss_parallel' changes the traffic"));
  EXPECT_THAT(error("[training]\nnew_trick = 2"), HasSubstr("'training.new_trick' is unknown"));
  EXPECT_THAT(error("parallelism.data_parallel_shard_degree = 8"), HasSubstr("size of 32"));
  EXPECT_THAT(error(""), HasSubstr("has no keys"));
  EXPECT_THAT(error("\n[training"), HasSubstr("run: line 2: "));
}

TEST(FrameworkFiles, LetNoMistypedNamePass) {
  for (const std::string flag :
       {"--moe-router-top-k", "--moe-router-dtyp", "--fp8-param-gathr", "--moe-num-experts"}) {
    EXPECT_THAT(argument_error(flag), HasSubstr("'" + flag + "' is unknown"));
  }
  for (const std::string key : {"parallelism.pipeline_parallel_degre", "fault_tolerance.enabled",
                                "quantize.linear.float8.enable_fsdp_fp8_all_gather"}) {
    EXPECT_THAT(error_of([&] { return with_keys(key + " = 2"); }), HasSubstr("is unknown"));
  }
}

TEST(FrameworkFiles, MustAgreeWithTheModel) {
  EXPECT_THAT(
      error_of([] { return with_arguments("", {{"ranks", "8"}, {"model", "Llama-3.1-8B"}}); }),
      HasSubstr("'--num-layers' is 6, but --model Llama-3.1-8B has 32"));
  EXPECT_THAT(error_of([] { return with_keys("model.name = 'llama3'"); }),
              HasSubstr("is 'llama3', but --model Qwen3-30B-A3B has experts"));
  EXPECT_THAT(error_of([] { return with_keys("model.flavor = '8B'"); }),
              HasSubstr("is '8B', but --model Qwen3-30B-A3B has 30.5B"));
  EXPECT_EQ(with_keys("model.flavor = '30B-A3B'").model.depth(), 48);
}

TEST(FrameworkFiles, SayWhatToWriteInstead) {
  EXPECT_THAT(argument_error("--pipeline-model-parallel-layout Et*6m|L"), HasSubstr("29|mL"));
  EXPECT_THAT(error_of([] { return context_size_after("let CP=2"); }), HasSubstr("'$CP(let)'"));
  EXPECT_EQ(context_size_after("let N++"), 1);
  EXPECT_THAT(error_of([] { return with_arguments("--nproc-per-node 8 --nnodes $N", {}); }),
              HasSubstr("or pass --ranks"));
  EXPECT_THAT(error_of([] { return with_keys("parallelism.tensor_parallel_degree = 3"); }),
              HasSubstr("the job needs tp"));
}

}  // namespace
}  // namespace podfit
