#include "podfit/model.hpp"

#include <fmt/format.h>

#include <variant>

#include "model/ranges.hpp"
#include "podfit/error.hpp"

namespace podfit {
namespace {

void check_attention(const GroupedAttention& attention, int heads) {
  require_range("the number of KV heads", attention.kv_heads, 1, heads);
  require_range("the head dimension", attention.head_dim, 1, limits::kHidden);
}

void check_attention(const LatentAttention& attention, int /*heads*/) {
  require_range("the query rank", attention.q_rank, 0, limits::kHidden);
  require_range("the KV rank", attention.kv_rank, 1, limits::kHidden);
  require_range("the non-rotary head dimension", attention.nope_dim, 0, limits::kHidden);
  require_range("the rotary head dimension", attention.rope_dim, 0, limits::kHidden);
  require_range("the value head dimension", attention.value_dim, 1, limits::kHidden);
}

void check_experts(const Experts& experts) {
  require_range("the number of experts", experts.count, 1, limits::kExperts);
  require_range("the experts per token", experts.per_token, 1, experts.count);
  require_range("the expert width", experts.width, 1, limits::kMlpWidth);
  require_range("the shared experts' width", experts.shared_width, 0, limits::kMlpWidth);
  require_range("the number of routing groups", experts.groups, 1, experts.count);
  require_range("the routing groups per token", experts.groups_per_token, 1, experts.groups);
  if (experts.count % experts.groups != 0) {
    throw InputError(fmt::format("{} experts do not make {} equal routing groups", experts.count,
                                 experts.groups));
  }
}

void check_moe_layers(const Model& model) {
  int previous = -1;
  for (const int layer : model.moe_layers) {
    if (layer <= previous || layer >= model.layers) {
      throw InputError(fmt::format("the MoE layers must ascend within 0 to {}, but {} does not",
                                   model.layers - 1, layer));
    }
    previous = layer;
  }
}

}  // namespace

void validate(const Model& model) {
  require_range("the number of layers", model.layers, 1, limits::kLayers);
  require_range("the number of MTP layers", model.mtp_layers, 0, limits::kMtpLayers);
  require_range("the hidden size", model.hidden, 1, limits::kHidden);
  require_range("the vocabulary size", model.vocabulary, 1, limits::kVocabulary);
  require_range("the number of heads", model.heads, 1, limits::kHeads);
  std::visit([&](const auto& shape) { check_attention(shape, model.heads); }, model.attention);

  check_moe_layers(model);
  const bool has_dense_layers = std::ssize(model.moe_layers) < model.layers;
  require_range("the MLP width", model.mlp_width, has_dense_layers ? 1 : 0, limits::kMlpWidth);
  if (model.is_moe()) {
    check_experts(model.experts);
  }
}

}  // namespace podfit
