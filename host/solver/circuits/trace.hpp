#pragma once

#include <vector>

#include "core/random.hpp"
#include "timing/circuits/schedule.hpp"
#include "timing/simulation.hpp"

namespace podfit::detail::solver {

/// From 0 up to 1, but never 1.
[[nodiscard]] inline double draw_share(Random& random) {
  return random.bits() / 4294967296.0;
}

/// When a run sent between Pods, which tells a search where to look.
class Trace {
 public:
  struct Sending {
    int entry = 0;
    double share = 0;
    double start = 0;
    double end = 0;
  };

  Trace(const timing::StepGraph& graph, const timing::Fabric& fabric, const timing::Simulated& run);

  [[nodiscard]] double seconds() const { return seconds_; }
  [[nodiscard]] bool is_silent() const { return sendings_.empty(); }

  /// The longer, the likelier. Most are on the chain of steps that sets the time.
  [[nodiscard]] const Sending& draw(Random& random) const;
  /// How much of each entry was sent between two times.
  [[nodiscard]] std::vector<double> shares_in(double from, double to) const;

 private:
  int entries_;
  double seconds_;
  std::vector<Sending> sendings_;
  std::vector<double> odds_;  ///< summed
};

}  // namespace podfit::detail::solver
