#pragma once

#include <cstdint>

#include "podfit/model.hpp"

namespace podfit {

/// Parameters by the way that they are spread over ranks.
struct Parameters {
  std::int64_t split = 0;   ///< over tp
  std::int64_t copied = 0;  ///< on every tp rank
  std::int64_t expert = 0;  ///< split over ep * etp

  Parameters& operator+=(const Parameters& other) {
    split += other.split;
    copied += other.copied;
    expert += other.expert;
    return *this;
  }
};

[[nodiscard]] bool is_moe_layer(const Model& model, int layer);

/// Attention, the MLP or MoE block, and their two norms.
[[nodiscard]] Parameters layer_parameters(const Model& model, int layer);

/// The size of the embedding, and also of the output head.
[[nodiscard]] std::int64_t embedding_parameters(const Model& model);

/// The width that queries are projected from.
[[nodiscard]] inline int query_input(const Model& model, const LatentAttention& attention) {
  return attention.q_rank > 0 ? attention.q_rank : model.hidden;
}

}  // namespace podfit
