#include <fmt/format.h>

#include <algorithm>

#include "core/sequences.hpp"
#include "core/with_context.hpp"
#include "podfit/error.hpp"
#include "podfit/timing.hpp"
#include "timing/hardware_keys.hpp"

namespace podfit {
namespace {

using namespace detail;
using namespace detail::timing;

/// What InfiniBand with no oversubscription changes.
Hardware full_fat_tree(std::string name, double scale_up_rate, bool scale_up_spans_pod,
                       double scale_out_rate = Hardware().scale_out_rate) {
  return {.name = std::move(name),
          .scale_up_rate = scale_up_rate,
          .scale_out_rate = scale_out_rate,
          .scale_out_latency = 2.8,
          .tier_latency = 0.9,
          .scale_up_spans_pod = scale_up_spans_pod,
          .oversubscription = {1}};
}

/// docs/time.md says where the figures come from.
const std::vector<Hardware>& hardware_presets() {
  static const std::vector<Hardware> presets = {
      Hardware(),
      {.name = "alibaba-hpn", .scale_up_rate = 200, .oversubscription = {15}},
      full_fat_tree("superpod", 450, false),
      full_fat_tree("deepseek-h800", 200, false),
      full_fat_tree("dgx-a100", 300, false, 25),
      full_fat_tree("dgx-b200", 900, false),
      full_fat_tree("nvl72", 900, true),
      full_fat_tree("nvl72-gb300", 900, true, 100),
      // A device is one of an Ascend 910C's two dies, which share its links.
      {.name = "cloudmatrix384",
       .scale_up_rate = 196,
       .scale_out_rate = 25,
       .scale_up_spans_pod = true,
       .oversubscription = {1}}};
  return presets;
}

}  // namespace

double HardwareKey::checked(double value) const {
  if (value >= least && value <= most) return value;
  throw InputError(fmt::format("must be from {} to {}, not {}", least, most, value));
}

void validate(const Hardware& hardware) {
  for (const HardwareKey& key : kHardwareKeys) {
    with_context(key.name, [&] { return key.checked(hardware.*key.member); });
  }
  if (hardware.oversubscription.empty()) {
    throw InputError("oversubscription: needs at least one ratio");
  }
  for (const double ratio : hardware.oversubscription) {
    with_context(kOversubscriptionKey.name, [&] { return kOversubscriptionKey.checked(ratio); });
  }
}

std::optional<Hardware> find_hardware(std::string_view name) {
  const auto found = std::ranges::find(hardware_presets(), name, &Hardware::name);
  return found == hardware_presets().end() ? std::nullopt : std::optional(*found);
}

std::vector<std::string_view> hardware_names() {
  return transformed(hardware_presets(),
                     [](const Hardware& preset) { return std::string_view(preset.name); });
}

}  // namespace podfit
