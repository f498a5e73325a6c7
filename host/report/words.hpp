#pragma once

#include <array>
#include <string_view>

#include "podfit/place_for_time.hpp"
#include "podfit/solver.hpp"
#include "podfit/timing.hpp"

// The words by which users name choices, each list in the order of its enumerators.
namespace podfit::detail::report {

inline constexpr std::array<std::string_view, 8> kPolicyWords = {
    "search", "two-stage", "best-fit", "first-fit", "kueue", "slurm-tree", "slurm-block", "arnold"};
inline constexpr std::array<std::string_view, 3> kObjectiveWords = {"bytes", "time", "balanced"};
inline constexpr std::array<std::string_view, 4> kEffortWords = {"fast", "normal", "best", "max"};
inline constexpr std::array<std::string_view, 4> kBackendWords = {"auto", "cpu", "cuda",
                                                                  "reference"};
inline constexpr std::array<std::string_view, 4> kLinkWords = {"scale-up", "NICs", "uplink",
                                                               "circuits"};

[[nodiscard]] constexpr std::string_view option_word(Policy policy) {
  return kPolicyWords[static_cast<std::size_t>(policy)];
}
[[nodiscard]] constexpr std::string_view option_word(Objective objective) {
  return kObjectiveWords[static_cast<std::size_t>(objective)];
}
[[nodiscard]] constexpr std::string_view option_word(Effort effort) {
  return kEffortWords[static_cast<std::size_t>(effort)];
}
[[nodiscard]] constexpr std::string_view option_word(Backend backend) {
  return kBackendWords[static_cast<std::size_t>(backend)];
}
[[nodiscard]] constexpr std::string_view link_word(LinkType type) {
  return kLinkWords[static_cast<std::size_t>(type)];
}

}  // namespace podfit::detail::report
