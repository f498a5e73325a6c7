#include <algorithm>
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

std::span<const std::string_view> names_of(Dispatcher /*any*/) {
  return kDispatcherNames;
}

std::span<const std::string_view> names_of(Recompute /*any*/) {
  return kRecomputeNames;
}

std::span<const std::string_view> names_of(PipelineSchedule /*any*/) {
  return kScheduleNames;
}

std::span<const std::string_view> names_of(Precision /*any*/) {
  return kPrecisionNames;
}

std::span<const std::string_view> names_of(Framework /*any*/) {
  return kFrameworkNames;
}

std::span<const std::string_view> names_of(Reshard /*any*/) {
  return kReshardNames;
}

std::optional<Dispatcher> find_dispatcher(std::string_view name) {
  return find_enumerator<Dispatcher>(kDispatcherNames, name);
}

std::optional<Recompute> find_recompute(std::string_view name) {
  return find_enumerator<Recompute>(kRecomputeNames, name);
}

}  // namespace podfit
