#include "cli/call_flags.hpp"

#include <algorithm>

#include "formats/job_keys.hpp"
#include "podfit/limits.hpp"
#include "timing/hardware_keys.hpp"

namespace podfit::detail::cli {
namespace {

double figure_in(const requests::Field& field, const timing::HardwareKey& key) {
  const double figure = field.number();
  return field.with_context([&] { return key.checked(figure); });
}

void change_hardware(const Arguments& arguments, Hardware& hardware) {
  const Hardware named = hardware;
  for (const timing::HardwareKey& key : timing::kHardwareKeys) {
    const std::optional<requests::Field> field = arguments.field(formats::flag_name(key.name));
    if (field) hardware.*key.member = figure_in(*field, key);
  }
  const std::vector<requests::Field> ratios = arguments.items(timing::kOversubscriptionKey.name);
  if (!ratios.empty()) hardware.oversubscription.clear();
  for (const requests::Field& given : ratios) {
    std::string ratio = given.text();
    if (ratio.ends_with(":1")) ratio.resize(ratio.size() - 2);
    hardware.oversubscription.push_back(
        figure_in({timing::kOversubscriptionKey.name, {ratio}}, timing::kOversubscriptionKey));
  }
  hardware.scale_up_spans_pod =
      arguments.word<bool>(formats::flag_name(timing::kScaleUpDomainKey), timing::kScaleUpDomains)
          .value_or(named.scale_up_spans_pod);
  if (hardware != named) hardware.name += " (changed)";
}

}  // namespace

OptionGroup flags_of(std::string_view title, const requests::OptionRows& rows) {
  OptionGroup group{title};
  for (const requests::OptionRow& row : rows)
    group.options.push_back({row.flag(), row.value_name, row.help});
  return group;
}

void read_flags(const Arguments& arguments, const requests::OptionRows& rows) {
  for (const requests::OptionRow& row : rows) {
    if (const auto field = arguments.field(row.flag())) row.value.read(*field);
  }
}

OptionGroup search_options() {
  CallOptions unused;
  return flags_of("Search", requests::search_rows(unused))
      .with({{"threads", "N", "CPU threads (default: one for each core)"}});
}

OptionGroup rule_options() {
  Rules unused;
  return flags_of("Rule", requests::rule_rows(unused));
}

OptionGroup time_options() {
  CallOptions unused;
  OptionGroup group = flags_of("Time estimate", requests::time_rows(unused));
  const auto add = [&](const timing::HardwareKey& key) {
    group.options.push_back({formats::flag_name(key.name), key.unit, std::string(key.help)});
  };
  add(timing::kOversubscriptionKey);
  group.options.push_back({formats::flag_name(timing::kScaleUpDomainKey), "NAME",
                           "What the scale-up network joins: a node or a pod"});
  std::ranges::for_each(timing::kHardwareKeys, add);
  return group;
}

CallOptions read_call_flags(const Arguments& arguments) {
  CallOptions options;
  read_flags(arguments, requests::search_rows(options));
  read_flags(arguments, requests::rule_rows(options.search.rules));
  read_flags(arguments, requests::time_rows(options));
  change_hardware(arguments, options.hardware);
  if (arguments.text(formats::flag_name(timing::kScaleUpDomainKey)))
    options.is_hardware_assumed = false;
  return options;
}

int read_threads(const Arguments& arguments) {
  return arguments.count("threads", 0, limits::kThreads).value_or(0);
}

}  // namespace podfit::detail::cli
