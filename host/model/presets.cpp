#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>
#include <optional>
#include <string_view>
#include <vector>

#include "podfit/model.hpp"

namespace podfit {
namespace {

std::vector<int> layer_range(int first, int end) {
  std::vector<int> layers(end - first);
  std::iota(layers.begin(), layers.end(), first);
  return layers;
}

constexpr GroupedAttention kEightKvHeads{.kv_heads = 8, .head_dim = 128};
constexpr GroupedAttention kQwen3Attention{.kv_heads = 4, .head_dim = 128, .qk_norm = true};
constexpr LatentAttention kDeepSeekAttention{
    .q_rank = 1536, .kv_rank = 512, .nope_dim = 128, .rope_dim = 64, .value_dim = 128};

const auto& presets() {
  static const std::array models = {
      Model{.name = "Mixtral-8x7B",
            .layers = 32,
            .hidden = 4096,
            .vocabulary = 32000,
            .heads = 32,
            .attention = kEightKvHeads,
            .experts = {.count = 8, .per_token = 2, .width = 14336},
            .moe_layers = layer_range(0, 32)},
      Model{.name = "Mixtral-8x22B",
            .layers = 56,
            .hidden = 6144,
            .vocabulary = 32000,
            .heads = 48,
            .attention = kEightKvHeads,
            .experts = {.count = 8, .per_token = 2, .width = 16384},
            .moe_layers = layer_range(0, 56)},
      Model{.name = "Qwen3-30B-A3B",
            .layers = 48,
            .hidden = 2048,
            .vocabulary = 151936,
            .heads = 32,
            .attention = kQwen3Attention,
            .experts = {.count = 128, .per_token = 8, .width = 768},
            .moe_layers = layer_range(0, 48)},
      Model{.name = "Qwen3-235B-A22B",
            .layers = 94,
            .hidden = 4096,
            .vocabulary = 151936,
            .heads = 64,
            .attention = kQwen3Attention,
            .experts = {.count = 128, .per_token = 8, .width = 1536},
            .moe_layers = layer_range(0, 94)},
      Model{.name = "DeepSeek-V3",
            .layers = 61,
            .hidden = 7168,
            .vocabulary = 129280,
            .heads = 128,
            .attention = kDeepSeekAttention,
            .mlp_width = 18432,
            .experts = {.count = 256,
                        .per_token = 8,
                        .width = 2048,
                        .shared_width = 2048,
                        .groups = 8,
                        .groups_per_token = 4},
            .moe_layers = layer_range(3, 61),
            .mtp_layers = 1},
      Model{.name = "Kimi-K2",
            .layers = 61,
            .hidden = 7168,
            .vocabulary = 163840,
            .heads = 64,
            .attention = kDeepSeekAttention,
            .mlp_width = 18432,
            .experts = {.count = 384, .per_token = 8, .width = 2048, .shared_width = 2048},
            .moe_layers = layer_range(1, 61)},
      Model{.name = "Llama-3.1-70B",
            .layers = 80,
            .hidden = 8192,
            .vocabulary = 128256,
            .heads = 64,
            .attention = kEightKvHeads,
            .mlp_width = 28672},
      Model{.name = "Llama-3.1-405B",
            .layers = 126,
            .hidden = 16384,
            .vocabulary = 128256,
            .heads = 128,
            .attention = kEightKvHeads,
            .mlp_width = 53248},
  };
  return models;
}

}  // namespace

std::optional<Model> find_preset(std::string_view name) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  for (const Model& model : presets()) {
    if (std::ranges::equal(model.name, name, {}, lower, lower)) {
      return model;
    }
  }
  return std::nullopt;
}

std::vector<std::string_view> preset_names() {
  std::vector<std::string_view> names;
  for (const Model& model : presets()) {
    names.emplace_back(model.name);
  }
  return names;
}

}  // namespace podfit
