#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "podfit/model.hpp"

namespace podfit {
namespace {

template <typename Enum>
std::optional<Enum> find_enumerator(std::span<const std::string_view> names,
                                    std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    return std::nullopt;
  }
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string_view name_of(Dispatcher dispatcher) {
  return kDispatcherNames.at(static_cast<std::size_t>(dispatcher));
}

std::string_view name_of(Recompute recompute) {
  return kRecomputeNames.at(static_cast<std::size_t>(recompute));
}

std::optional<Dispatcher> find_dispatcher(std::string_view name) {
  return find_enumerator<Dispatcher>(kDispatcherNames, name);
}

std::optional<Recompute> find_recompute(std::string_view name) {
  return find_enumerator<Recompute>(kRecomputeNames, name);
}

}  // namespace podfit
