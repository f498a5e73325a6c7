#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// The words of PyTorch and of the frameworks on it. Unknown collectives and types are InputErrors.
namespace podfit::detail::formats::profile {

enum class Route : std::uint8_t { kRing, kAllToAll, kSend };

struct Collective {
  std::string_view name;
  Route route = Route::kRing;
  int passes = 1;       ///< round the ring
  bool is_even = true;  ///< whether every member must pass as many elements
};

[[nodiscard]] const Collective& collective_named(std::string_view name);

[[nodiscard]] int element_bytes(std::string_view type);

/// "tp" for "TENSOR_MODEL_PARALLEL_GROUP" or "mesh_tp". A description that is no axis of a layout
/// stays, in lower case.
[[nodiscard]] std::string kind_described(std::string_view description);

}  // namespace podfit::detail::formats::profile
