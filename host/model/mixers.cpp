#include "model/mixers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <variant>

#include "model/ranges.hpp"
#include "podfit/error.hpp"

// Each kind has four functions: its weights, its load, the heads that tp divides, and what else
// its split needs.
namespace podfit::detail::model {
namespace {

using Count = std::int64_t;

/// The share of its tp group's tokens that a rank holds between blocks.
double share_between_blocks(const ModelJob& job) {
  return job.sequence_parallel ? 1.0 / job.parallel.tp : 1;
}

/// The causal mask leaves a token half of the sequence, at two operations an element.
double score_operations(const ModelJob& job, int heads, int key_and_value) {
  return static_cast<double>(job.seq_len) * heads * key_and_value;
}

/// A recurrence decays, writes and reads its state, at two operations an element.
double state_operations(Count state) {
  return 6 * static_cast<double>(state);
}

void require_whole_sequences(std::string_view kind, const Parallel& sizes) {
  if (sizes.cp == 1) return;
  throw InputError(
      fmt::format("podfit has no model of context parallelism in {}, so cp must be 1, "
                  "not {}",
                  kind, sizes.cp));
}

// No mixer

MixerWeights weights_of(std::monostate, Count /*hidden*/) {
  return {};
}
MixerLoad load_of(std::monostate, const ModelJob& /*job*/) {
  return {};
}
int heads_of(std::monostate) {
  return 0;
}
void check_split_of(std::monostate, const Parallel& /*sizes*/) {}

// Grouped-query attention

MixerWeights weights_of(const GroupedAttention& shape, Count hidden) {
  const Count of_head = shape.head_dim + ((shape.output_gate ? 2 : 1) * shape.value_dim);
  const Count of_kv_head = shape.head_dim + (shape.keys_are_values ? 0 : shape.value_dim);
  return {.split = hidden * ((shape.heads * of_head) + (shape.kv_heads * of_kv_head)),
          .norms = shape.qk_norm ? 2 * shape.head_dim : 0};
}

MixerLoad load_of(const GroupedAttention& shape, const ModelJob& job) {
  const int tp = job.parallel.tp;
  const int pair = shape.head_dim + shape.value_dim;
  const Count keys_and_values = Count{pair} * std::max(shape.kv_heads / tp, 1);
  const Count of_heads =
      Count{shape.heads / tp} * (pair + (shape.output_gate ? shape.value_dim : 0));
  const Count projected =
      (Count{shape.heads} * (shape.head_dim + (shape.output_gate ? shape.value_dim : 0))) +
      (Count{shape.kv_heads} * pair);
  return {.regathered = tp > shape.kv_heads ? projected : 0,
          .keys_and_values = keys_and_values,
          .mixing = score_operations(job, shape.heads, pair),
          .saved = static_cast<double>(of_heads + keys_and_values)};
}

int heads_of(const GroupedAttention& shape) {
  return shape.heads;
}

void check_split_of(const GroupedAttention& shape, const Parallel& sizes) {
  require_divides("tp", sizes.tp, "the attention heads", shape.heads);
  if (shape.kv_heads % sizes.tp != 0 && sizes.tp % shape.kv_heads != 0) {
    throw InputError(fmt::format(
        "Megatron needs one of tp and the KV heads to divide the other, but they are {} and {}",
        sizes.tp, shape.kv_heads));
  }
}

// Latent attention

Count query_input(const LatentAttention& shape, Count hidden) {
  return shape.q_rank > 0 ? shape.q_rank : hidden;
}

MixerWeights weights_of(const LatentAttention& shape, Count hidden) {
  const Count query = shape.nope_dim + shape.rope_dim;
  const Count key_value = shape.nope_dim + shape.value_dim;
  const Count expansion =
      shape.heads * ((query * query_input(shape, hidden)) + (key_value * shape.kv_rank));
  const Count latents = shape.q_rank + shape.kv_rank;
  return {.split = expansion + (hidden * shape.heads * shape.value_dim),
          .copied = hidden * (latents + shape.rope_dim),
          .norms = latents,
          .expansion = expansion};
}

MixerLoad load_of(const LatentAttention& shape, const ModelJob& job) {
  const Count heads = shape.heads / job.parallel.tp;
  const int key = shape.nope_dim + shape.rope_dim;
  const int saved_latents = (2 * (shape.q_rank + shape.kv_rank)) + shape.rope_dim;
  return {.latents = query_input(shape, job.model.hidden) + shape.kv_rank,
          .rotary_key = shape.rope_dim,
          // Ring attention sends K and V after their expansion, not the latent.
          .keys_and_values = heads * (key + shape.value_dim),
          .mixing = score_operations(job, shape.heads, key + shape.value_dim),
          .saved = (saved_latents * share_between_blocks(job)) +
                   static_cast<double>(heads * shape.value_dim),
          .saved_expanded = static_cast<double>(heads * ((2 * key) + shape.value_dim))};
}

int heads_of(const LatentAttention& shape) {
  return shape.heads;
}

void check_split_of(const LatentAttention& shape, const Parallel& sizes) {
  require_divides("tp", sizes.tp, "the attention heads", shape.heads);
}

// Low-rank attention

/// The projections and gates that pool tokens. Pools of four overlap, which takes twice as many.
Count pooling_width(const LowRankAttention& shape) {
  if (shape.compression == 0) return 0;
  return Count{shape.compression == 4 ? 4 : 2} * shape.head_dim;
}

MixerWeights weights_of(const LowRankAttention& shape, Count hidden) {
  const Count all_heads = Count{shape.heads} * shape.head_dim;
  const Count outputs = Count{shape.output_groups} * shape.output_rank;
  return {.copied = (hidden * (shape.q_rank + shape.head_dim + pooling_width(shape) + outputs)) +
                    (all_heads * (shape.q_rank + shape.output_rank)),
          .norms = shape.q_rank + shape.head_dim};
}

MixerLoad load_of(const LowRankAttention& shape, const ModelJob& job) {
  const double all_keys = score_operations(job, shape.heads, 2 * shape.head_dim);
  const Count saved = (((2 * Count{shape.heads}) + 1) * shape.head_dim) + (2 * shape.q_rank) +
                      pooling_width(shape) + (Count{shape.output_groups} * shape.output_rank);
  return {.mixing = shape.compression > 0 ? all_keys / shape.compression : 0,
          .saved = static_cast<double>(saved)};
}

int heads_of(const LowRankAttention& /*shape*/) {
  return 1;
}

void check_split_of(const LowRankAttention& /*shape*/, const Parallel& sizes) {
  if (sizes.tp > 1) {
    throw InputError(fmt::format("Megatron needs tp 1 for low-rank attention, not {}", sizes.tp));
  }
  require_whole_sequences("low-rank attention", sizes);
}

// Delta attention

struct DeltaWidths {
  explicit DeltaWidths(const DeltaAttention& shape)
      : values(Count{shape.value_heads} * shape.value_dim),
        convolved((2 * Count{shape.key_heads} * shape.key_dim) + values),
        decay(Count{shape.value_heads} * (shape.channel_decay ? shape.key_dim : 1)) {}

  Count values;     ///< also of the gate, and of the output
  Count convolved;  ///< queries, keys and values
  Count decay;
};

MixerWeights weights_of(const DeltaAttention& shape, Count hidden) {
  const DeltaWidths widths(shape);
  const Count gate_input = shape.channel_decay ? shape.value_dim : hidden;
  return {.split = (hidden * (widths.convolved + shape.value_heads + widths.values)) +
                   (gate_input * (widths.values + widths.decay)) +
                   (widths.convolved * shape.conv_kernel),
          .copied = shape.channel_decay ? 2 * hidden * gate_input : 0,
          .norms = shape.value_dim};
}

MixerLoad load_of(const DeltaAttention& shape, const ModelJob& job) {
  const DeltaWidths widths(shape);
  const Count in_and_out =
      widths.convolved + widths.decay + shape.value_heads + (2 * widths.values);
  return {.transposed = in_and_out / job.parallel.tp,
          .mixing = state_operations(widths.values * shape.key_dim),
          .saved =
              static_cast<double>(in_and_out + widths.convolved + widths.values) / job.parallel.tp};
}

int heads_of(const DeltaAttention& shape) {
  return std::gcd(shape.key_heads, shape.value_heads);
}

void check_split_of(const DeltaAttention& shape, const Parallel& sizes) {
  require_divides("tp * cp", Count{sizes.tp} * sizes.cp, "the linear-attention heads",
                  heads_of(shape));
}

// Mamba

/// The step, and the vectors that write and read the state.
Count selection_width(const Mamba1& shape) {
  return shape.step_rank + (2 * shape.state);
}

MixerWeights weights_of(const Mamba1& shape, Count hidden) {
  return {.split = shape.width * ((3 * hidden) + shape.conv_kernel + selection_width(shape) +
                                  shape.step_rank + shape.state)};
}

MixerLoad load_of(const Mamba1& shape, const ModelJob& job) {
  return {.reduced = selection_width(shape),
          .mixing = state_operations(Count{shape.width} * shape.state),
          .saved = 5.0 * shape.width / job.parallel.tp};
}

int heads_of(const Mamba1& shape) {
  return shape.width;
}

void check_split_of(const Mamba1& shape, const Parallel& sizes) {
  require_divides("tp", sizes.tp, "the Mamba width", shape.width);
  require_whole_sequences("Mamba-1 layers", sizes);
}

// Mamba-2

/// The input, the gate, the step and the output, and two vectors for each of `groups`.
Count projected_width(const Mamba2& shape, Count groups) {
  return (shape.heads * ((3 * Count{shape.head_dim}) + 1)) + (2 * groups * shape.state);
}

MixerWeights weights_of(const Mamba2& shape, Count hidden) {
  const Count width = Count{shape.heads} * shape.head_dim;
  const Count convolved = width + (2 * Count{shape.groups} * shape.state);
  return {.split = (hidden * projected_width(shape, shape.groups)) +
                   (convolved * shape.conv_kernel) + width};
}

MixerLoad load_of(const Mamba2& shape, const ModelJob& job) {
  const int tp = job.parallel.tp;
  const Count width = Count{shape.heads} * shape.head_dim;
  // Ranks that share a group each get its vectors.
  const int sent_groups = std::max(shape.groups, tp * job.parallel.cp);
  return {.transposed = projected_width(shape, sent_groups) / tp,
          .mixing = state_operations(width * shape.state),
          .saved = static_cast<double>(projected_width(shape, shape.groups) + width) / tp};
}

int heads_of(const Mamba2& shape) {
  return std::gcd(shape.heads, shape.groups);
}

void check_split_of(const Mamba2& shape, const Parallel& sizes) {
  require_divides("tp", sizes.tp, "the Mamba groups", shape.groups);
  require_divides("tp * cp", Count{sizes.tp} * sizes.cp, "the Mamba heads", shape.heads);
  const int groups = shape.groups / sizes.tp;
  if (groups % sizes.cp != 0) {
    require_divides("a tp rank's Mamba groups", groups, "cp", sizes.cp);
  }
}

}  // namespace

MixerWeights mixer_weights(const Mixer& mixer, int hidden) {
  return std::visit([&](const auto& shape) { return weights_of(shape, hidden); }, mixer);
}

MixerLoad mixer_load(const Mixer& mixer, const ModelJob& job) {
  return std::visit([&](const auto& shape) { return load_of(shape, job); }, mixer);
}

void check_split(const Mixer& mixer, const Parallel& sizes) {
  std::visit([&](const auto& shape) { check_split_of(shape, sizes); }, mixer);
}

int divisible_heads(const Model& model) {
  int common = 0;
  for (const Layer& layer : model.layers) {
    common = std::gcd(common,
                      std::visit([](const auto& shape) { return heads_of(shape); }, layer.mixer));
  }
  return std::max(common, 1);
}

}  // namespace podfit::detail::model
