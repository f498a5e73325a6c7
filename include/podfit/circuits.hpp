#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "podfit/limits.hpp"
#include "podfit/solver.hpp"
#include "podfit/timing.hpp"

// Circuits between the Pods of an optical cluster, as in docs/circuits.md. All times are simulated.
namespace podfit {
#pragma GCC visibility push(default)

/// Each circuit takes a port at both ends, and carries both directions.
struct Circuits {
  int first_pod = 0;
  int second_pod = 0;
  int count = 1;

  bool operator==(const Circuits&) const = default;
};

/// The slots start with each iteration, and repeat until it ends. A single one never changes.
struct CircuitSlot {
  double seconds = 1;
  std::vector<Circuits> circuits;

  bool operator==(const CircuitSlot&) const = default;
};

/// How much longer all compute takes in a late iteration.
inline constexpr double kLateStretch = 1.05;

struct CircuitTimes {
  Nanoseconds iteration = 0;
  Nanoseconds late = 0;
  Nanoseconds least = 0;  ///< for these nodes, under any schedule
};

/// All compute takes `stretch` times as long. Throws InputError as `estimate_time` does, and for a
/// cluster that is not optical or a schedule that is not valid.
[[nodiscard]] CircuitTimes time_on_circuits(const Cluster& cluster, const Job& job,
                                            const Placement& placement,
                                            std::span<const CircuitSlot> slots,
                                            const TimeModel& model = {}, double stretch = 1);

/// Rules that add one fixed circuit at a time, first joining all Pods.
enum class CircuitBaseline : std::uint8_t {
  kUniform,       ///< to the pair with the fewest
  kHalving,       ///< to the greatest demand, halved for each that the pair has
  kProportional,  ///< to the greatest demand for each circuit
};

inline constexpr std::array<std::string_view, 3> kCircuitBaselineNames = {"uniform", "halving",
                                                                          "proportional"};

/// What it points to must outlive the call. The options' policy chooses the baselines' nodes.
struct CircuitRequest {
  const Cluster* cluster = nullptr;
  const Job* job = nullptr;
  SearchOptions options;
  TimeModel model;
  std::optional<Placement> placement = std::nullopt;  ///< fixes the nodes
  int max_slots = limits::kSlots;
  std::optional<CircuitBaseline> baseline = std::nullopt;  ///< gives its circuits, with no search
};

struct CircuitResult {
  Placement placement;
  Cost cost = 0;
  std::vector<CircuitSlot> slots;
  CircuitTimes times;
  /// By `CircuitBaseline`, on the placement with the fewest bytes. Unset where a rule leaves some
  /// transfer without a path.
  std::array<std::optional<Nanoseconds>, 3> baselines;
  SearchReport report;
};

#pragma GCC visibility pop
}  // namespace podfit
