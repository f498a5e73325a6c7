#pragma once

#include <array>
#include <string_view>

#include "podfit/timing.hpp"

// The figures of `Hardware`, by the names that its file, its flags and the output share.
namespace podfit::detail::timing {

struct HardwareKey {
  std::string_view name;
  double Hardware::* member;  ///< null for a list
  double least;
  double most;
  std::string_view unit;
  std::string_view help;

  /// Returns the value, or throws an InputError that does not name the key.
  [[nodiscard]] double checked(double value) const;
};

inline constexpr std::array<HardwareKey, 7> kHardwareKeys = {{
    {"scale_up_rate", &Hardware::scale_up_rate, 0.01, 1e5, "GB/s",
     "Of a device's scale-up port, such as NVLink, one way"},
    {"scale_out_rate", &Hardware::scale_out_rate, 0.01, 1e5, "GB/s",
     "Of a device's NIC, one way: 50 for 400 Gb/s"},
    {"scale_up_efficiency", &Hardware::scale_up_efficiency, 0.01, 1, "SHARE",
     "How much of the scale-up rate is achieved"},
    {"scale_out_efficiency", &Hardware::scale_out_efficiency, 0.01, 1, "SHARE",
     "The same, for NICs and uplinks"},
    {"scale_up_latency", &Hardware::scale_up_latency, 0, 1e6, "US", "Microseconds for a step"},
    {"scale_out_latency", &Hardware::scale_out_latency, 0, 1e6, "US",
     "The same, between NICs in a Pod"},
    {"tier_latency", &Hardware::tier_latency, 0, 1e6, "US", "More, for each tier that is climbed"},
}};

inline constexpr HardwareKey kOversubscriptionKey = {
    "oversubscription",
    nullptr,
    1,
    1e4,
    "N,...",
    "A domain's NICs over its uplink, from the Pod upward: 7 for 7:1"};

inline constexpr std::string_view kAggregationKey = "aggregation";
inline constexpr std::string_view kScaleUpDomainKey = "scale_up_domain";
/// By the value of `Hardware::scale_up_spans_pod`.
inline constexpr std::array<std::string_view, 2> kScaleUpDomains = {"node", "pod"};

}  // namespace podfit::detail::timing
