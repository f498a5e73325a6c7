#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/sequences.hpp"
#include "core/text.hpp"
#include "formats/frameworks/arithmetic.hpp"
#include "formats/frameworks/readers.hpp"
#include "model/ranges.hpp"

// The defaults are those of Megatron-Core 0.20.
namespace podfit::detail::formats {
namespace {

Mixer read_attention(Settings& arguments, int hidden) {
  const int heads = arguments.required_count("--num-attention-heads");
  const int head_dim = arguments.count("--kv-channels").value_or(hidden / heads);
  const int groups = arguments.count("--num-query-groups").value_or(1);
  const GroupedAttention grouped{
      .heads = heads,
      .kv_heads = arguments.is_on("--group-query-attention") ? groups : heads,
      .head_dim = head_dim,
      .qk_norm = arguments.is_on("--qk-layernorm"),
      .output_gate = arguments.is_on("--attention-output-gate")};
  const LatentAttention latent{.heads = heads,
                               .q_rank = arguments.count("--q-lora-rank").value_or(0),
                               .kv_rank = arguments.count("--kv-lora-rank").value_or(32),
                               .nope_dim = arguments.count("--qk-head-dim", 0).value_or(128),
                               .rope_dim = arguments.count("--qk-pos-emb-head-dim", 0).value_or(64),
                               .value_dim = arguments.count("--v-head-dim").value_or(128)};
  return arguments.is_on("--multi-latent-attention") ? Mixer(latent) : Mixer(grouped);
}

Mlp read_mlp(Settings& arguments, int hidden) {
  const bool is_swiglu = arguments.is_on("--swiglu");
  const int usual = is_swiglu ? 8 * hidden / 3 / 64 * 64 : 4 * hidden;
  return {.width = arguments.count("--ffn-hidden-size").value_or(usual),
          .gated = arguments.is_on("--quick-geglu") || is_swiglu};
}

/// Their count is 0 in a dense model.
Experts read_routed_experts(Settings& arguments, const Mlp& mlp) {
  const int groups = arguments.count("--moe-router-num-groups").value_or(1);
  return {.count = arguments.count("--num-experts", 0).value_or(0),
          .per_token = arguments.count("--moe-router-topk").value_or(2),
          .width = arguments.count("--moe-ffn-hidden-size").value_or(mlp.width),
          .shared_width = arguments.count("--moe-shared-expert-intermediate-size", 0).value_or(0),
          .groups = groups,
          .groups_per_token = arguments.count("--moe-router-group-topk").value_or(groups),
          .latent = arguments.count("--moe-latent-size").value_or(0),
          .gated = mlp.gated};
}

/// 1 for each layer with experts, from a period or from a list.
std::vector<int> read_moe_pattern(Settings& arguments, int depth) {
  constexpr std::string_view kName = "--moe-layer-freq";
  const std::string text = arguments.text(kName).value_or("1");
  if (scan::are_digits(text)) {
    const int period = arguments.count(kName).value_or(1);
    std::vector<int> pattern(depth);
    for (int layer = 0; layer < depth; layer += period) pattern[layer] = 1;
    return pattern;
  }
  const auto pattern = evaluate_list(text);
  if (!pattern || std::ranges::any_of(*pattern, [](int entry) { return entry > 1; })) {
    arguments.fail(kName,
                   "must be a whole number or a list such as ([0]*3+[1]*58), not " + quote(text));
  }
  if (std::ssize(*pattern) != depth) {
    arguments.fail(kName,
                   fmt::format("lists {} layers, but the model has {}", pattern->size(), depth));
  }
  return *pattern;
}

int read_vocabulary(Settings& arguments, int tp) {
  using model::kMostVocabulary;
  const std::int64_t unit =
      std::int64_t{tp} *
      arguments.count("--make-vocab-size-divisible-by", 1, 1 << 16).value_or(128);
  const int extra = arguments.count("--vocab-extra-ids", 0, kMostVocabulary).value_or(0);
  const auto size = arguments.count("--vocab-size", 1, kMostVocabulary);
  if (const auto padded = arguments.count("--padded-vocab-size")) return *padded;
  if (!size) {
    arguments.fail("--vocab-size",
                   "is missing, and podfit reads no tokenizer; add it, or pass --model");
  }
  const bool pads = !arguments.is_on("--no-pad-vocab-size");
  const std::int64_t padded = pads ? (*size + extra + unit - 1) / unit * unit : *size + extra;
  return static_cast<int>(std::min<std::int64_t>(padded, 1 << 30));  // `validate` refuses so many.
}

}  // namespace

void check_megatron_sizes(Settings& arguments, const Model& model) {
  const auto expect = [&](std::string_view name, int size) {
    if (!arguments.is_known(name)) return;
    if (const int stated = *arguments.count(name, 0); stated != size) {
      arguments.fail(
          name, fmt::format("is {}, but --model {} has {}", stated, printable(model.name), size));
    }
  };
  // In a hybrid, Megatron counts each block as a layer.
  const bool counts_blocks =
      arguments.has("--hybrid-layer-pattern") || arguments.has("--hybrid-override-pattern");
  expect("--num-layers",
         counts_blocks ? static_cast<int>(sum_of(model.layers, &Layer::blocks)) : model.depth());
  expect("--hidden-size", model.hidden);
  const Experts* experts = model.experts();
  expect("--num-experts", experts != nullptr ? experts->count : 0);
  if (experts != nullptr) {
    expect("--moe-router-topk", experts->per_token);
    expect(arguments.has("--moe-ffn-hidden-size") ? "--moe-ffn-hidden-size" : "--ffn-hidden-size",
           experts->width);
    expect("--moe-shared-expert-intermediate-size", experts->shared_width);
  }
  // Where the layers differ, one argument cannot speak for all.
  const Layer& first = model.layers.front();
  const auto* mlp = std::get_if<Mlp>(&first.feed_forward);
  if (mlp != nullptr && (experts == nullptr || arguments.has("--moe-ffn-hidden-size")))
    expect("--ffn-hidden-size", mlp->width);
  if (const auto* grouped = std::get_if<GroupedAttention>(&first.mixer)) {
    expect("--num-attention-heads", grouped->heads);
    expect("--kv-channels", grouped->head_dim);
    if (arguments.has("--group-query-attention")) expect("--num-query-groups", grouped->kv_heads);
  } else if (const auto* latent = std::get_if<LatentAttention>(&first.mixer)) {
    expect("--num-attention-heads", latent->heads);
    expect("--q-lora-rank", latent->q_rank);
    expect("--kv-lora-rank", latent->kv_rank);
  }
}

Model read_megatron_model(Settings& arguments, int tp) {
  arguments.refuse_unread(
      "--hybrid-*-pattern --experimental-attention-variant --linear-attention-freq "
      "--enable-mhc-connections",
      "shapes the model in a way that podfit reads only from a config.json; pass --model");
  if (!arguments.has("--num-layers"))
    arguments.fail("--num-layers", "is missing; add the model's sizes, or pass --model");
  const int depth = arguments.required_count("--num-layers", model::kMostLayers);
  Model shape{.name = "the model",
              .hidden = arguments.required_count("--hidden-size", model::kMostHidden),
              .vocabulary = read_vocabulary(arguments, tp),
              .tied_embeddings = !arguments.is_on("--untie-embeddings-and-output-weights")};
  const Mixer attention = read_attention(arguments, shape.hidden);
  const Mlp mlp = read_mlp(arguments, shape.hidden);
  const Experts experts = read_routed_experts(arguments, mlp);
  for (const int is_moe : read_moe_pattern(arguments, depth)) {
    shape.layers.push_back(
        {attention, is_moe == 1 && experts.count > 0 ? FeedForward(experts) : mlp});
  }
  return shape;
}

}  // namespace podfit::detail::formats
