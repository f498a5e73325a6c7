#include "formats/hardware_json.hpp"

#include "formats/native.hpp"

namespace podfit {
namespace {

using namespace detail;
using namespace detail::formats;

Hardware read_preset(const JsonValue& name) {
  const std::vector<std::string_view> names = hardware_names();
  return *find_hardware(names[name.one_of(names)]);
}

double read_figure(const timing::HardwareKey& key, const JsonValue& value) {
  const double number = value.number();
  return value.with_context([&] { return key.checked(number); });
}

std::vector<double> read_ratios(const JsonValue& value) {
  std::vector<double> ratios;
  for (const JsonValue& ratio : value.is_array() ? value.elements() : std::vector{value}) {
    ratios.push_back(read_figure(timing::kOversubscriptionKey, ratio));
  }
  if (ratios.empty()) value.fail("needs at least one ratio");
  return ratios;
}

}  // namespace

Hardware read_hardware(const std::filesystem::path& path) {
  const JsonDocument document(path);
  if (!document.root().is_object()) document.root().fail("must be an object");
  return read_hardware(document.root(), path.filename().string());
}

Hardware formats::read_hardware(const JsonValue& root, std::string_view default_name) {
  if (root.is_string()) return read_preset(root);
  check_version(root);
  std::vector<std::string_view> keys = {"version",
                                        "name",
                                        "preset",
                                        timing::kOversubscriptionKey.name,
                                        timing::kScaleUpDomainKey,
                                        timing::kAggregationKey};
  for (const timing::HardwareKey& key : timing::kHardwareKeys) keys.push_back(key.name);
  root.allow_keys(keys);

  const auto preset = root.find("preset");
  Hardware hardware = preset ? read_preset(*preset) : Hardware();
  const auto name = root.find("name");
  hardware.name = name ? read_name(*name) : std::string(default_name);
  for (const timing::HardwareKey& key : timing::kHardwareKeys) {
    if (const auto value = root.find(key.name)) hardware.*key.member = read_figure(key, *value);
  }
  if (const auto ratios = root.find(timing::kOversubscriptionKey.name)) {
    hardware.oversubscription = read_ratios(*ratios);
  }
  if (const auto domain = root.find(timing::kScaleUpDomainKey)) {
    hardware.scale_up_spans_pod = domain->one_of(timing::kScaleUpDomains) == 1;
  }
  if (const auto adds = root.find(timing::kAggregationKey)) hardware.aggregation = adds->boolean();
  return hardware;
}

}  // namespace podfit
