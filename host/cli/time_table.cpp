#include "cli/result_tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/table.hpp"
#include "core/sequences.hpp"
#include "core/text.hpp"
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

std::string hardware_line(const Hardware& hardware, bool is_optical) {
  return labelled("Hardware",
                  {"assumed to be " + hardware.name,
                   fmt::format("{} GB/s in a {}", hardware.scale_up_rate,
                               hardware.scale_up_spans_pod ? "Pod" : "node"),
                   fmt::format("{} GB/s NICs", hardware.scale_out_rate),
                   is_optical ? "optical ports as uplinks"
                              : fmt::format("uplinks at {}:1",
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
         uplink_line(cluster, estimate) +
         hardware_line(estimated.model.hardware, cluster.is_optical()) +
         device_line(estimated.model.schedule);
}

std::string schedule_text(const report::Scheduled& scheduled) {
  const auto& [evaluated, slots, times] = scheduled;
  const auto seconds_text = [](double seconds) { return fmt::format("{:.4f} s", seconds); };
  std::vector<Row> rows = {{"Slot", "From", "Lasts", "Circuits", "Pairs of Pods"}};
  for (double start = 0; const CircuitSlot& slot : slots) {
    rows.push_back({std::to_string(rows.size()), seconds_text(start),
                    slots.size() == 1 ? "always" : seconds_text(slot.seconds),
                    with_commas(sum_of(slot.circuits, &Circuits::count)),
                    with_commas(std::ssize(slot.circuits))});
    start += slot.seconds;
  }
  const auto& [model, on_switch] = evaluated.time.value();
  const Optics& optics = evaluated.cluster.pods().front().optics.value();
  return format_table(std::move(rows)) + '\n' +
         labelled("Simulated", {duration_text(times.iteration) + " an iteration",
                                duration_text(times.late) + " with compute 5% late",
                                duration_text(on_switch.iteration) + " on a packet switch"}) +
         labelled("Bound", {duration_text(times.least), "for these nodes under any schedule"}) +
         labelled("Hardware", {"assumed to be " + model.hardware.name,
                               fmt::format("{} GB/s ports", optics.port_rate),
                               fmt::format("{} ms to reconfigure", optics.reconfigure_ms)}) +
         device_line(model.schedule);
}

std::string baselines_line(const CircuitResult& result) {
  std::vector<std::string> items;
  items.reserve(result.baselines.size());
  for (const std::optional<Nanoseconds>& time : result.baselines) {
    items.push_back(fmt::format("{} {}", kCircuitBaselineNames[items.size()],
                                time ? duration_text(*time) : "has no path"));
  }
  return labelled("Baselines", items);
}

}  // namespace podfit::detail::cli
