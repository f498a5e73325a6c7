#include "model/parameters.hpp"

#include <algorithm>
#include <cstdint>
#include <variant>

#include "podfit/model.hpp"

namespace podfit {
namespace {

Parameters attention_parameters(const Model& model, const GroupedAttention& attention) {
  const std::int64_t head_dim = attention.head_dim;
  return {.split = 2 * head_dim * model.hidden * (model.heads + attention.kv_heads),
          .copied = attention.qk_norm ? 2 * head_dim : 0};
}

Parameters attention_parameters(const Model& model, const LatentAttention& attention) {
  const std::int64_t query = attention.nope_dim + attention.rope_dim;
  const std::int64_t key_value = attention.nope_dim + attention.value_dim;
  const std::int64_t output = attention.value_dim;
  const std::int64_t per_head = (query * query_input(model, attention)) +
                                (key_value * attention.kv_rank) + (output * model.hidden);
  const std::int64_t latent = attention.q_rank + attention.kv_rank;
  const std::int64_t down_projections = (latent + attention.rope_dim) * model.hidden;
  return {.split = per_head * model.heads, .copied = down_projections + latent};
}

/// Gate, up and down projections.
std::int64_t mlp_parameters(const Model& model, int width) {
  return std::int64_t{3} * model.hidden * width;
}

}  // namespace

bool is_moe_layer(const Model& model, int layer) {
  return std::ranges::binary_search(model.moe_layers, layer);
}

Parameters layer_parameters(const Model& model, int layer) {
  Parameters sum = std::visit([&](const auto& shape) { return attention_parameters(model, shape); },
                              model.attention);
  sum.copied += std::int64_t{2} * model.hidden;
  if (is_moe_layer(model, layer)) {
    const Experts& experts = model.experts;
    sum += {.split = mlp_parameters(model, experts.shared_width),
            .copied = std::int64_t{model.hidden} * experts.count,  // the router
            .expert = mlp_parameters(model, experts.width) * experts.count};
  } else {
    sum.split += mlp_parameters(model, model.mlp_width);
  }
  return sum;
}

std::int64_t embedding_parameters(const Model& model) {
  return std::int64_t{model.vocabulary} * model.hidden;
}

ParameterCount count_parameters(const Model& model) {
  validate(model);
  Parameters sum{.split = embedding_parameters(model) * (model.tied_embeddings ? 1 : 2),
                 .copied = model.hidden};  // the final norm
  for (int layer = 0; layer < model.layers; ++layer) {
    sum += layer_parameters(model, layer);
  }
  const std::int64_t dense = sum.split + sum.copied;
  const std::int64_t routed =
      model.is_moe() ? sum.expert / model.experts.count * model.experts.per_token : 0;
  return {.dense = dense, .expert = sum.expert, .active = dense + routed};
}

}  // namespace podfit
