#include <algorithm>
#include <array>
#include <cctype>

#include "core/sequences.hpp"
#include "podfit/timing.hpp"
#include "timing/figures.hpp"

namespace podfit {
namespace {

using namespace detail::timing;

struct AcceleratorPreset {
  std::string_view name;
  double memory_gib = 0;
  double peak_tflops = 0;
  std::string_view network;
  bool predates_blackwell = false;
  bool has_fp8 = true;
};

constexpr std::array<AcceleratorPreset, 7> kAccelerators = {{
    {"a100", 80, 312, "dgx-a100", true, false},
    {"h100", 80, 989, "meta-roce", true},
    {"h800", 80, 989, "deepseek-h800", true},
    {"h200", 141, 989, "meta-roce", true},
    {"b200", 180, 2250, "dgx-b200"},
    {"gb200", 186, 2500, "nvl72"},
    {"gb300", 279, 2500, "nvl72-gb300"},
}};

}  // namespace

Bytes Accelerator::usable_memory() const {
  return rounded_figure((memory_gib - reserved_gib) * kBytesInGib);
}

void validate(const Accelerator& accelerator) {
  require_figure("the device memory, in GiB,", accelerator.memory_gib, 0.001, 1e6);
  require_figure("the reserved memory, in GiB,", accelerator.reserved_gib, 0,
                 accelerator.memory_gib);
  require_figure("the peak TFLOP/s", accelerator.peak_tflops, 0.001, 1e6);
  require_figure("the compute efficiency", accelerator.efficiency, 0.001, 1);
}

std::optional<Accelerator> find_accelerator(std::string_view name) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  for (const AcceleratorPreset& preset : kAccelerators) {
    if (!std::ranges::equal(preset.name, name, {}, lower, lower)) continue;
    return Accelerator{.name = std::string(preset.name),
                       .memory_gib = preset.memory_gib,
                       .peak_tflops = preset.peak_tflops,
                       .network = std::string(preset.network),
                       .predates_blackwell = preset.predates_blackwell,
                       .has_fp8 = preset.has_fp8};
  }
  return std::nullopt;
}

std::vector<std::string_view> accelerator_names() {
  return detail::transformed(kAccelerators, &AcceleratorPreset::name);
}

}  // namespace podfit
