#pragma once

#include <nlohmann/json.hpp>

#include "formats/json.hpp"
#include "podfit/timing.hpp"
#include "timing/hardware_keys.hpp"

namespace podfit::detail::formats {

/// A preset's name, or the object of a file.
[[nodiscard]] Hardware read_hardware(const JsonValue& root,
                                     std::string_view default_name = "custom");

/// In the form that `read_hardware` reads.
[[nodiscard]] inline nlohmann::ordered_json hardware_json(const Hardware& hardware) {
  nlohmann::ordered_json object;
  object["name"] = hardware.name;
  for (const timing::HardwareKey& key : timing::kHardwareKeys)
    object[key.name] = hardware.*key.member;
  object[timing::kScaleUpDomainKey] = timing::kScaleUpDomains[hardware.scale_up_spans_pod ? 1 : 0];
  object[timing::kOversubscriptionKey.name] = hardware.oversubscription;
  if (hardware.aggregation) object[timing::kAggregationKey] = true;
  return object;
}

}  // namespace podfit::detail::formats
