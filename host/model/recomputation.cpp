#include "model/recomputation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "core/text.hpp"
#include "podfit/error.hpp"

namespace podfit::detail::model {

RepeatedParts repeated_parts(const ModelJob& job) {
  constexpr std::string_view kModules[] = {"core_attn",      "mlp",          "moe",
                                           "shared_experts", "layernorm",    "moe_act",
                                           "mla_up_proj",    "gdn_norm_out", "mhc"};
  std::vector<std::string_view> modules;
  for (std::string_view rest = job.recompute_modules; !rest.empty();) {
    const std::string_view name = modules.emplace_back(trimmed(scan::take_item(rest, ',')));
    if (std::ranges::count(kModules, name) == 0) {
      throw InputError(fmt::format("recompute_modules has the unknown module {}; {}", quote(name),
                                   suggest(name, kModules)));
    }
  }
  if (job.recompute != Recompute::kSelective && job.recompute != Recompute::kMoe) return {};

  const bool is_megatron = job.framework == Framework::kMegatron;
  if (job.recompute == Recompute::kMoe) modules.emplace_back("moe");
  if (modules.empty() && is_megatron) modules.emplace_back("core_attn");
  const auto has = [&](std::string_view name) { return std::ranges::count(modules, name) > 0; };
  return {.attention = has("core_attn"),
          .latent_expansion = has("mla_up_proj"),
          .mlp = has("mlp"),
          .experts = has("moe"),
          .shared_experts = has("moe") || has("shared_experts"),
          .gathers = !is_megatron};
}

}  // namespace podfit::detail::model
