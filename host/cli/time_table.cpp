#include "cli/result_tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/table.hpp"
#include "report/words.hpp"

namespace podfit::detail::cli {
namespace {

std::string duration_text(Nanoseconds time) {
  auto amount = static_cast<double>(time);
  for (const std::string_view unit : {"ns", "us", "ms"}) {
    if (amount < 999.5) return fmt::format("{:.3g} {}", amount, unit);
    amount /= 1000;
  }
  return fmt::format("{:.2f} s", amount);
}

std::string uplink_line(const Cluster& cluster, const TimeEstimate& estimate) {
  if (estimate.uplinks.empty()) return labelled("Uplink", {"none is used"});
  const UplinkLoad& busiest = estimate.uplinks.front();
  return labelled("Uplink", {"the busiest is that of " + name_of(cluster, busiest),
                             fmt::format("{} {} in {}",
                                         busiest.sent < busiest.received ? "receiving" : "sending",
                                         format_bytes(std::max(busiest.sent, busiest.received)),
                                         duration_text(busiest.time))});
}

std::string device_line(const JobSchedule& schedule) {
  if (!schedule.model) return {};
  const Accelerator& device = schedule.accelerator;
  return labelled("Device",
                  {"assumed to be " + device.name, fmt::format("{} TFLOP/s", device.peak_tflops)});
}

}  // namespace

std::string hardware_line(const Hardware& hardware) {
  return labelled("Hardware", {"assumed to be " + hardware.name,
                               fmt::format("{} GB/s in a {}", hardware.scale_up_rate,
                                           hardware.scale_up_spans_pod ? "Pod" : "node"),
                               fmt::format("{} GB/s NICs", hardware.scale_out_rate),
                               fmt::format("uplinks at {}:1",
                                           fmt::join(hardware.oversubscription, ":1 then ")) +
                                   (hardware.aggregation ? " with aggregation" : "")});
}

std::string estimate_text(const Cluster& cluster, const report::Estimated& estimated) {
  const TimeEstimate& estimate = estimated.estimate;
  std::vector<Row> rows = {{"Estimate", "Time", "Exposed", "Limited by"}};
  for (const KindTime& kind : estimate.kinds) {
    rows.push_back({kind.name, duration_text(kind.time), duration_text(kind.exposed),
                    std::string(kind.time > 0 ? report::link_word(kind.limit) : "-")});
  }
  return format_table(std::move(rows)) + '\n' +
         labelled("Estimate", {duration_text(estimate.iteration) + " an iteration",
                               "of which " + duration_text(estimate.communication) +
                                   " is exposed communication"}) +
         uplink_line(cluster, estimate) + hardware_line(estimated.model.hardware) +
         device_line(estimated.model.schedule);
}

}  // namespace podfit::detail::cli
