#include "formats/slots.hpp"

#include <fmt/format.h>

#include <string_view>
#include <unordered_map>

#include "core/sequences.hpp"
#include "core/text.hpp"

namespace podfit::detail::formats {

std::vector<CircuitSlot> read_slots(const JsonValue& root, const Cluster& cluster) {
  const auto list = root.find("slots");
  if (!list) return {};
  if (!cluster.is_optical()) list->fail("circuits need a cluster with the key 'optical'");
  const std::vector<JsonValue> slots = list->elements();
  if (slots.empty() || slots.size() > limits::kSlots) {
    list->fail(fmt::format("must have from 1 to {} slots, not {}", limits::kSlots, slots.size()));
  }

  std::unordered_map<std::string_view, int> numbers;
  for (int number = 0; const Pod& pod : cluster.pods()) numbers.emplace(pod.name, number++);
  const auto pod_named = [&](const JsonValue& name) {
    const auto found = numbers.find(name.string());
    if (found == numbers.end()) name.fail("the cluster has no Pod " + quote(name.string()));
    return found->second;
  };
  const auto read_circuits = [&](const JsonValue& value) {
    const std::vector<JsonValue> parts = value.elements();
    if (parts.size() != 3) value.fail("must be two Pods and a count");
    return Circuits{pod_named(parts[0]), pod_named(parts[1]), parts[2].count(1, limits::kPorts)};
  };
  return transformed(slots, [&](const JsonValue& slot) {
    slot.allow_keys({"seconds", "circuits"});
    const JsonValue seconds = slot.at("seconds");
    if (seconds.number() < 0) seconds.fail("must not be negative");
    return CircuitSlot{seconds.number(),
                       transformed(slot.at("circuits").elements(), read_circuits)};
  });
}

}  // namespace podfit::detail::formats
