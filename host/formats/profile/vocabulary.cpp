#include "formats/profile/vocabulary.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "podfit/error.hpp"
#include "podfit/limits.hpp"

namespace podfit::detail::formats::profile {
namespace {

/// As ProcessGroupNCCL records them.
constexpr Collective kCollectives[] = {
    {.name = "allreduce", .passes = 2},
    {.name = "allreduce_coalesced", .passes = 2},
    {.name = "all_gather", .is_even = false},
    {.name = "_allgather_base"},
    {.name = "allgather_into_tensor_coalesced"},
    {.name = "reduce_scatter", .is_even = false},
    {.name = "_reduce_scatter_base"},
    {.name = "reduce_scatter_tensor_coalesced"},
    {.name = "broadcast"},
    {.name = "_broadcast_oop"},
    {.name = "reduce"},
    {.name = "_reduce_oop"},
    {.name = "gather"},
    {.name = "scatter"},
    {.name = "all_to_all", .route = Route::kAllToAll, .is_even = false},
    {.name = "all_to_allv", .route = Route::kAllToAll, .is_even = false},
    {.name = "send", .route = Route::kSend, .is_even = false}};

/// As c10::ScalarType names them.
constexpr std::pair<int, std::string_view> kTypesBySize[] = {
    {1,
     "Bool Byte Char Float8_e4m3fn Float8_e4m3fnuz Float8_e5m2 Float8_e5m2fnuz Float8_e8m0fnu "
     "Float4_e2m1fn_x2"},
    {2, "BFloat16 Half Short UInt16"},
    {4, "Float Int UInt32 ComplexHalf"},
    {8, "Double Long UInt64 ComplexFloat"},
    {16, "ComplexDouble"}};

/// Megatron's descriptions, then the usual names of a DeviceMesh's axes that differ from ours.
constexpr std::pair<std::string_view, std::string_view> kDescriptionsByKind[] = {
    {"tp", "tensor_model_parallel_group"},
    {"cp", "context_parallel_group"},
    {"etp", "expert_tensor_parallel_group"},
    {"ep", "expert_model_parallel_group"},
    {"pp", "pipeline_model_parallel_group"},
    {"dp",
     "data_parallel_group data_parallel_group_with_cp data_parallel_group_with_cp_ag "
     "intra_partial_data_parallel_group_with_cp fsdp dp_shard dp_shard_cp dp_replicate"},
    {"edp", "expert_data_parallel_group expert_data_parallel_group_ag efsdp dp_shard_mod_ep"},
    {"embedding", "embedding_group position_embedding_group"},
    {"world", "default_pg default"}};

}  // namespace

const Collective& collective_named(std::string_view name) {
  const auto* found = std::ranges::find(kCollectives, name, &Collective::name);
  if (found != std::end(kCollectives)) return *found;
  throw InputError(fmt::format("the collective {} is unknown", quote(name)));
}

int element_bytes(std::string_view type) {
  for (const auto& [bytes, types] : kTypesBySize) {
    if (scan::is_among(type, types)) return bytes;
  }
  throw InputError(fmt::format("the dtype {} is unknown", quote(type)));
}

std::string kind_described(std::string_view description) {
  scan::take(description, "mesh_");
  const std::string name = in_lower_case(trimmed(description));
  if (name.empty() || name == "undefined" || name.size() > limits::kNameBytes) return "unnamed";
  for (const auto& [kind, descriptions] : kDescriptionsByKind) {
    if (scan::is_among(name, descriptions)) return std::string(kind);
  }
  return printable(name);
}

}  // namespace podfit::detail::formats::profile
