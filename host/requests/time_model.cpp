#include "requests/time_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/kinds.hpp"
#include "core/sequences.hpp"
#include "core/text.hpp"
#include "model/exchanges.hpp"

namespace podfit::detail::requests {

TimeModel time_model(const CallOptions& options, std::optional<ModelJob> model) {
  return {options.hardware, {std::move(model), options.accelerator, options.overlap}};
}

TimeModel time_model(const CallOptions& options, const SettledJob& settled) {
  const auto* model = std::get_if<ModelJob>(&settled.spec.job);
  return time_model(options, model != nullptr ? std::optional(*model) : std::nullopt);
}

void mark_if_changed(Accelerator& accelerator) {
  const std::optional<Accelerator> preset = find_accelerator(accelerator.name);
  if (preset && accelerator != *preset) accelerator.name += " (changed)";
}

void check_assumed_hardware(const CallOptions& options, const Cluster& cluster) {
  constexpr std::int64_t kRackDevices = 72;
  if (!options.is_hardware_assumed || !options.hardware.scale_up_spans_pod) return;
  for (const Pod& pod : cluster.pods()) {
    const std::int64_t devices = sum_of(pod.nodes, &Node::devices);
    if (devices <= kRackDevices) continue;
    throw InputError(
        fmt::format("--device: its NVLink joins {} devices, but the Pod {} has {}; make each rack "
                    "a Pod, or give --hardware",
                    kRackDevices, quote(pod.name), with_commas(devices)));
  }
}

void check_overlap(const Call& call) {
  if (call.options.overlap.empty()) return;
  std::set<std::string> kinds;
  for (const auto& [settled, remembered] : call.jobs) {
    if (!settled->job.steps.empty()) {
      throw InputError("--overlap has no meaning for a job that states its steps");
    }
    if (std::holds_alternative<ModelJob>(settled->spec.job)) {  // with those that it leaves idle
      for (const std::string_view kind : model::kKinds) kinds.emplace(kind);
    }
    for (const Kind& kind : kinds_of(settled->job)) kinds.emplace(kind.name);
  }
  for (const auto& [kind, share] : call.options.overlap) {
    if (kind == "*" || kinds.contains(kind)) continue;
    const std::vector<std::string_view> choices(kinds.begin(), kinds.end());
    throw InputError(fmt::format("--overlap: the job has no traffic named {}; {}", quote(kind),
                                 suggest_and_list(kind, choices)));
  }
}

}  // namespace podfit::detail::requests
