#include <string_view>

#include "formats/frameworks/readers.hpp"

// Megatron's arguments that no reader looks at, as the shell's patterns. A family with a member
// that changes the traffic is spelt out, so that a mistyped member is unknown.
namespace podfit::detail::formats {
namespace {

/// A model from elsewhere replaces these.
constexpr std::string_view kShapeArguments =
    "--num-layers --hidden-size --ffn-hidden-size --num-attention-heads --kv-channels "
    "--num-query-groups --group-query-attention --attention-output-gate --multi-latent-attention "
    "--q-lora-rank --kv-lora-rank --qk-head-dim --qk-pos-emb-head-dim --v-head-dim --swiglu "
    "--quick-geglu --num-experts --moe-router-topk "
    "--moe-ffn-hidden-size --moe-shared-expert-intermediate-size --moe-latent-size "
    "--moe-router-num-groups --moe-router-group-topk --moe-layer-freq "
    "--untie-embeddings-and-output-weights --experimental-attention-variant --linear-*-dim "
    "--linear-num-* --linear-attention-freq --mamba-* --is-hybrid-model *mhc* --dsa-* --csa-* "
    "--output-projection-* --mtp-hybrid-override-pattern --spec";

/// These change who sends what. Some look like the harmless ones below.
constexpr std::string_view kUnmodelledArguments =
    "*gtp-* *-num-weight-shards *-num-sequence-shards --hierarchical-context-parallel-sizes "
    "--hybrid-context-parallel --max-seqlen-per-dp-cp-rank *-cp-mode *-cp-layout "
    "--sequence-packing-scheduler --use-varlen-dataset --rampup-batch-size "
    "--step-batch-size-schedule --decrease-batch-size-if-needed --distribute-saved-activations "
    "--fp32-residual-connection --fp4-* --enable-full-sharding-in-hsdp "
    "--ddp-param-name-patterns-* *-with-fp32-accumulation *freeze-* --mtp-use-repeated-layer "
    "--mtp-detach-heads --mtp-hsm --mtp-standalone --moe-shortcut-* --moe-megakernel-* "
    "--moe-*wd-dtype --moe-expert-rank-capacity-factor --moe-router-topk-limited-devices "
    "--moe-extended-tp --heterogeneous-* --wide-residual* --encoder-* --decoder-*-length "
    "--decoder-num-layers --vision-* --use-checkpoint-args --use-mp-args-from-checkpoint-args "
    "--yaml-cfg --spec --skip-train --perform-rl-step --fake-process-group "
    "--checkpoint-activations *-partial-activation-checkpoints";

/// Data, logs, checkpoints, evaluation and recovery.
constexpr std::string_view kHousekeepingArguments =
    "--logits-save-* --memory-keys --modules-to-filter --most-recent-k --result-rejected-* "
    "--runtime-time-unit --throughput-window-size --no-filter-warnings --no-flight-recorder-* "
    "--no-manual-gc-* --dump-* --data-path --data-*-path --data-*-fraction *-data-path "
    "*-args-path *dataset* *dataloader* --mock-data --split --num-workers *tokenizer* "
    "--tiktoken-* --vocab-file --vocab-size --vocab-extra-ids --padded-vocab-size "
    "--no-pad-vocab-size --make-vocab-size-divisible-by --merge-file *-cache-path *-msc *mmap* "
    "--no-data-sharding --data-impl "
    "--fim-* --sft* --reset-* --eod-mask-loss --trust-remote-code --chat-template --use-gigatoken "
    "--allow-ambiguous-pad-tokens --log-* --no-log-* *-logging --logging-* *-log-* *logger* "
    "*tensorboard* --wandb-* --app-tag-* --otel-* *profil* --record-* --memory-snapshot-path "
    "--nvtx-* --flight-recorder-* *straggler* *-trace-* --no-barrier-* --save* --load* "
    "--no-save-* --no-load-* *ckpt* --pretrained-checkpoint --exit-on-missing-checkpoint "
    "--*use-tokenizer-model-from-checkpoint-args --*-dist-checkpoint --async-* *persistent-* "
    "--finetune "
    "--replication* --verify-integrity *-dtensor-load --distrib-optim-* *eval-* *-validation* "
    "--train-iters --train-samples --train-sync-interval --iterations-to-skip --exit-* --adlr-* "
    "--inprocess-* --ft-* *-ft-* --rerun-* --error-injection-* *check-* --gpu-sniff-* "
    "--manual-gc* --empty-unused-memory-level --inference-* --test-mode "
    "--run-workload-inspector-server";

/// What changes the numbers in tensors, and not their sizes. Biases and positions are not counted.
constexpr std::string_view kNumericalArguments =
    "--no-yarn-* --head-lr-mult --output-logit-dtype *seed* *init-* --no-initialization "
    "--use-cpu-initialization --data-parallel-random-init --deterministic-mode --lr --lr-* *-lr "
    "*weight-decay* --apply-wd-* --adam-* --sgd-* --muon-* --clip-grad *opt-param-scheduler "
    "*loss-scal* --hysteresis *-dropout *-loss-coeff --calculate-per-token-loss "
    "--fp16-lm-cross-entropy --normalization *-epsilon --qk-layernorm --apply-*layernorm* "
    "--layernorm-* --qk-clip* --qk-l2-norm "
    "*softmax* *softcapping --apply-query-key-layer-scaling *-bias *-bias-linear --squared-relu "
    "--openai-gelu --activation-func-* --glu-linear-offset *position-embedding* *rope* --rotary-* "
    "--yarn-* --mscale* --window-* *mup* --moe-router-load-balancing-type "
    "--moe-router-score-function --moe-router-topk-scaling-factor --moe-router-bias-update-rate "
    "--moe-router-force-* --moe-router-padding-* --moe-router-quantile-* --moe-router-skip-muon "
    "--moe-input-jitter-eps --moe-token-drop* "
    "--moe-apply-probs-on-input --moe-shared-expert-gate --moe-*upcycling* --exp-avg-* "
    "--main-params-dtype --use-precision-aware-optimizer --fp8-recipe --fp8-margin --fp8-interval "
    "--fp8-amax-* --fp8-*-attention --fp8-output-proj --fp8-quantizer-factory "
    "--keep-fp8-transpose-cache* --first-last-layers-bf16 --num-layers-at-*-in-bf16 "
    "--keep-mtp-in-bf16 --disable-bf16-* "
    "--te-precision-config-file *kitchen*";

/// Kernels, memory, and when or how the same bytes go.
constexpr std::string_view kTuningArguments =
    "--lazy-mpu-init *-mem-eff-path --gdn-kernel-backend --overlap-cpu-* --hfsdp-* *fusion* "
    "*fuse* *flash-att* --attention-backend --transformer-impl --use-mcore-models "
    "--use-legacy-models --enable-experimental --no-persist-layer-norm *te-rng-tracker --use-te-* "
    "*grouped-gemm* --moe-use-grouped-tensor --moe-single-grouped-* *-interleave-size "
    "*cuda-graph* *offload* --no-pin-cpu-* --moe-paged-stash* --mlp-chunks-* --no-clone-scatter-* "
    "--triton-* --distributed-backend --distributed-timeout-* --local-rank *gloo-process-groups "
    "*nccl-* *sharp* --high-priority-* *symmetric-* --ddp-average-in-collective --ddp-*bucket* "
    "--fsdp-* "
    "--suggested-communication-unit-size --create-all-gather-group *tp-comm-* "
    "*-tensor-model-parallel-allreduce *overlap-p2p-* --use-ring-exchange-p2p "
    "--pipeline-model-parallel-comm-backend --no-scatter-gather-tensors-in-pipeline "
    "--microbatch-group-size-* --no-align-* --overlap-param-gather-with-optimizer-step *wgrad* "
    "--ep-overlap-* --moe-shared-expert-overlap --moe-enable-deepep --moe-flex-dispatcher-backend "
    "--moe-flex-dispatcher-num-sms --moe-deepep-* "
    "--moe-hybridep-num-* --cp-comm-type";

}  // namespace

void refuse_other_megatron_arguments(Settings& arguments, bool has_other_model) {
  if (has_other_model) arguments.pass(kShapeArguments);
  arguments.refuse_unread(kUnmodelledArguments, kNotModelled);
  for (const auto harmless : {kHousekeepingArguments, kNumericalArguments, kTuningArguments}) {
    arguments.pass(harmless);
  }
  arguments.refuse_unread("*", kNotKnown);
}

}  // namespace podfit::detail::formats
