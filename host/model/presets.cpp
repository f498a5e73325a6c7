#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <string_view>
#include <vector>

#include "core/sequences.hpp"
#include "podfit/model.hpp"

namespace podfit {
namespace {

constexpr GroupedAttention qwen3_attention(int heads) {
  return {.heads = heads, .kv_heads = 4, .head_dim = 128, .qk_norm = true};
}

constexpr GroupedAttention llama_attention(int heads) {
  return {.heads = heads, .kv_heads = 8, .head_dim = 128};
}

/// Its first `dense` layers have an MLP in place of the experts.
std::vector<Layer> deepseek_layers(int heads, int dense, const Experts& experts) {
  const LatentAttention attention{.heads = heads,
                                  .q_rank = 1536,
                                  .kv_rank = 512,
                                  .nope_dim = 128,
                                  .rope_dim = 64,
                                  .value_dim = 128};
  std::vector<Layer> layers(61, {attention, experts});
  std::fill_n(layers.begin(), dense, Layer{attention, Mlp{18432}});
  return layers;
}

const auto& presets() {
  using Layers = std::vector<Layer>;
  static const std::array models = {
      Model{.name = "Mixtral-8x7B",
            .hidden = 4096,
            .vocabulary = 32000,
            .layers = Layers(
                32, {llama_attention(32), Experts{.count = 8, .per_token = 2, .width = 14336}})},
      Model{.name = "Mixtral-8x22B",
            .hidden = 6144,
            .vocabulary = 32000,
            .layers = Layers(
                56, {llama_attention(48), Experts{.count = 8, .per_token = 2, .width = 16384}})},
      Model{.name = "Qwen3-30B-A3B",
            .hidden = 2048,
            .vocabulary = 151936,
            .layers = Layers(
                48, {qwen3_attention(32), Experts{.count = 128, .per_token = 8, .width = 768}})},
      Model{.name = "Qwen3-235B-A22B",
            .hidden = 4096,
            .vocabulary = 151936,
            .layers = Layers(
                94, {qwen3_attention(64), Experts{.count = 128, .per_token = 8, .width = 1536}})},
      Model{.name = "DeepSeek-V3",
            .hidden = 7168,
            .vocabulary = 129280,
            .layers = deepseek_layers(128, 3,
                                      {.count = 256,
                                       .per_token = 8,
                                       .width = 2048,
                                       .shared_width = 2048,
                                       .groups = 8,
                                       .groups_per_token = 4}),
            .mtp_layers = 1},
      Model{.name = "Kimi-K2",
            .hidden = 7168,
            .vocabulary = 163840,
            .layers = deepseek_layers(
                64, 1, {.count = 384, .per_token = 8, .width = 2048, .shared_width = 2048})},
      Model{.name = "Llama-3.1-8B",
            .hidden = 4096,
            .vocabulary = 128256,
            .layers = Layers(32, {llama_attention(32), Mlp{14336}})},
      Model{.name = "Llama-3.1-70B",
            .hidden = 8192,
            .vocabulary = 128256,
            .layers = Layers(80, {llama_attention(64), Mlp{28672}})},
      Model{.name = "Llama-3.1-405B",
            .hidden = 16384,
            .vocabulary = 128256,
            .layers = Layers(126, {llama_attention(128), Mlp{53248}})},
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
  return detail::transformed(presets(),
                             [](const Model& model) { return std::string_view(model.name); });
}

}  // namespace podfit
