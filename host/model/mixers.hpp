#pragma once

#include <cstdint>

#include "podfit/model.hpp"

// All that the counts of parameters, bytes, operations and memory know of a kind of mixer.
namespace podfit::detail::model {

struct MixerWeights {
  std::int64_t split = 0;      ///< over tp
  std::int64_t copied = 0;     ///< on every tp rank
  std::int64_t norms = 0;      ///< copied too, but in no matrix
  std::int64_t expansion = 0;  ///< of `split`, those that expand latents
};

[[nodiscard]] MixerWeights mixer_weights(const Mixer& mixer, int hidden);

/// For one token. Elements are those of one tp rank, unless they say otherwise.
struct MixerLoad {
  /// Gathered over tp in place of the input, under sequence parallelism: the elements that the
  /// backward pass gathers again, and those that it does not.
  std::int64_t latents = 0;
  std::int64_t rotary_key = 0;
  std::int64_t reduced = 0;  ///< summed over tp inside the block
  /// The queries, keys and values of all ranks, where tp exceeds the KV heads and gathers them.
  std::int64_t regathered = 0;

  std::int64_t keys_and_values = 0;  ///< that go round the cp ring
  /// That a recurrence trades all-to-all over cp, to have whole sequences of some heads and back.
  std::int64_t transposed = 0;

  double mixing = 0;  ///< forward operations outside the projections, over all tp ranks

  double saved = 0;           ///< for the backward pass
  double saved_expanded = 0;  ///< more, unless the expansion is recomputed
};

/// `job` is valid.
[[nodiscard]] MixerLoad mixer_load(const Mixer& mixer, const ModelJob& job);

/// Throws InputError unless tp and cp can split it.
void check_split(const Mixer& mixer, const Parallel& sizes);

/// The greatest common divisor of the heads and groups that tp must divide.
[[nodiscard]] int divisible_heads(const Model& model);

}  // namespace podfit::detail::model
