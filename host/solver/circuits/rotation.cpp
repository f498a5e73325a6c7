#include "solver/circuits/rotation.hpp"

#include <algorithm>

#include "timing/bounds.hpp"
#include "timing/circuits/greedy.hpp"

namespace podfit::detail::solver {
namespace {

/// A slot's working time is tried from that of a whole iteration downward, halved so many times.
constexpr int kSlotHalvings = 10;

/// For one entry, and with the ports that it leaves for the others that still wait.
std::optional<timing::LitWiring> serving(const timing::Fabric& fabric, int entry,
                                         const std::vector<double>& waiting) {
  constexpr double kPrecedence = 1e20;
  std::vector<double> shares = waiting;
  shares[entry] = kPrecedence;
  for (const auto wire : {timing::islands_for, timing::wiring_for}) {
    timing::LitWiring lit = fabric.light(wire(fabric, shares));
    if (lit.serves(entry)) return lit;
  }
  return std::nullopt;
}

}  // namespace

std::optional<timing::CircuitSchedule> rotation(const timing::WholeIteration& iteration,
                                                const timing::Fabric& fabric, int most_slots) {
  std::vector<timing::WiredSlot> slots;
  std::vector<double> waiting(fabric.entries(), 1);
  for (int entry = 0; entry < fabric.entries(); ++entry) {
    if (waiting[entry] == 0 || fabric.flows_of(entry).empty()) continue;
    const std::optional<timing::LitWiring> lit = serving(fabric, entry, waiting);
    if (!lit || std::ssize(slots) == most_slots) return std::nullopt;
    slots.push_back({.wiring = lit->wiring});
    for (int other = 0; other < fabric.entries(); ++other) {
      if (lit->serves(other)) waiting[other] = 0;
    }
  }

  const double delay = fabric.reconfigure_seconds();
  double working = std::max(timing::least_seconds(iteration.get().graph, fabric.switched()), delay);
  timing::CircuitSchedule best;
  Nanoseconds least = 0;
  for (int halvings = 0; halvings <= kSlotHalvings; ++halvings, working /= 2) {
    for (timing::WiredSlot& slot : slots) slot.seconds = delay + working;
    timing::CircuitSchedule tried(fabric, slots, &best);
    const CircuitTimes times = iteration.times_of(tried);
    if (halvings > 0 && times.iteration + times.late >= least) continue;
    least = times.iteration + times.late;
    best = std::move(tried);
  }
  return best;
}

}  // namespace podfit::detail::solver
