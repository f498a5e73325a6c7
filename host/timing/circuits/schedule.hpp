#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/simulation.hpp"
#include "timing/circuits/fabric.hpp"

namespace podfit::detail::timing {

struct WiredSlot {
  double seconds = 1;
  Wiring wiring;

  bool operator==(const WiredSlot&) const = default;
};

/// Slots with the traffic on each wiring that they pass through. Copies share that work.
class CircuitSchedule {
 public:
  CircuitSchedule() = default;
  /// Takes what it can from `earlier`, which is for the same fabric. The fabric outlives this.
  CircuitSchedule(const Fabric& fabric, std::vector<WiredSlot> slots,
                  const CircuitSchedule* earlier = nullptr);

  [[nodiscard]] const Fabric& fabric() const { return *fabric_; }
  [[nodiscard]] const std::vector<WiredSlot>& slots() const { return slots_; }
  /// Once its circuits have changed over.
  [[nodiscard]] const LitWiring& lit(int slot) const { return *lit_[slot]; }
  /// With the cluster's numbers for the Pods.
  [[nodiscard]] std::vector<CircuitSlot> in_cluster() const;

  void add_epochs(std::vector<Epoch>& epochs) const;

 private:
  const Fabric* fabric_ = nullptr;
  std::vector<WiredSlot> slots_;
  /// Each slot's circuits; then, of several slots, what each keeps of the one before; and last what
  /// all of them have.
  std::vector<std::shared_ptr<const LitWiring>> lit_;
};

/// Gathers runs of one graph for a back end. The schedules must outlive it.
class RunList {
 public:
  explicit RunList(const StepGraph& graph) : graph_(graph.view()) {}

  /// Returns the run's number.
  int add(const CircuitSchedule& schedule, double stretch = 1, double cutoff = kNever);
  [[nodiscard]] RunBatch batch() const;

 private:
  GraphView graph_;
  std::vector<Epoch> epochs_;
  std::vector<TimedRun> runs_;
  const CircuitSchedule* latest_ = nullptr;
};

}  // namespace podfit::detail::timing
