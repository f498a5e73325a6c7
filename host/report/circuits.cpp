#include "report/circuits.hpp"

#include "report/json_output.hpp"

namespace podfit::detail::report {
namespace {

Json slots_json(const Cluster& cluster, std::span<const CircuitSlot> slots) {
  Json all = Json::array();
  for (const CircuitSlot& slot : slots) {
    Json circuits = Json::array();
    for (const auto& [first, second, count] : slot.circuits) {
      circuits.push_back(
          Json::array({cluster.pods()[first].name, cluster.pods()[second].name, count}));
    }
    all.push_back({{"seconds", slot.seconds}, {"circuits", std::move(circuits)}});
  }
  return all;
}

}  // namespace

std::string_view policy_word(const CircuitRequest& request) {
  if (!request.baseline) return "search";
  return kCircuitBaselineNames[static_cast<std::size_t>(*request.baseline)];
}

Json describe(const Scheduled& scheduled) {
  const auto& [evaluated, slots, times] = scheduled;
  Json object = describe(evaluated);
  if (slots.empty()) return object;

  // The estimate's other figures would be those of the packet switch.
  const TimeEstimate& on_switch = evaluated.time.value().estimate;
  Json& estimate = object["time_estimate"];
  estimate = {{"iteration_seconds", to_seconds(times.iteration)},
              {"lower_bound_seconds", to_seconds(times.least)},
              {"communication_seconds", to_seconds(exposed_in(times.iteration, on_switch))},
              {"hardware", estimate["hardware"]},
              {"device", estimate["device"]}};
  object["iteration_seconds"] = to_seconds(times.iteration);
  object["late_seconds"] = to_seconds(times.late);
  object["lower_bound_seconds"] = to_seconds(times.least);
  object["packet_switch_seconds"] = to_seconds(on_switch.iteration);
  object["slots"] = slots_json(evaluated.cluster, slots);
  return object;
}

std::string to_json(const Scheduled& scheduled) {
  return to_text(describe(scheduled));
}

std::string to_json(const Designed& designed) {
  Json object = describe(designed.scheduled);
  for (std::size_t rule = 0; const auto& time : designed.result.baselines) {
    object["baselines"][std::string(kCircuitBaselineNames[rule++])] =
        time ? Json(to_seconds(*time)) : Json();
  }
  add_search(object, designed.request.options, designed.result.report);
  object["policy"] = policy_word(designed.request);
  return to_text(object);
}

}  // namespace podfit::detail::report
