#pragma once

#include <compare>
#include <string>
#include <vector>

#include "podfit/timing.hpp"
#include "timing/graph/step_graph.hpp"

namespace podfit::detail::report {

/// A simulated iteration, laid out for drawing. Its size is bounded whatever the job's.
struct Timeline {
  /// What is told of a step. Steps that do the same share one.
  struct Caption {
    Activity activity = Activity::kCompute;
    int kind = -1;  ///< of a transfer
    int link = -1;  ///< that held a transfer up last, in `links`
    bool is_critical = false;
    Nanoseconds time = 0;
    /// All of a transfer on the critical chain; of any other, the part with no compute on its
    /// stage.
    Nanoseconds exposed = 0;

    auto operator<=>(const Caption&) const = default;
  };

  struct Bar {
    int start = 0;  ///< in ticks
    int end = 0;
    int caption = 0;
  };

  /// Bars in order, none of which overlap.
  using Lane = std::vector<Bar>;

  struct Row {
    std::string name;
    std::vector<Lane> passes;
    std::vector<Lane> transfers;
  };

  struct Link {
    std::string name;
    double critical_seconds = 0;  ///< that the chain waits for it, with all micro-batches
  };

  double seconds = 0;
  int ticks = 0;
  int micro_batches = 0;  ///< that are drawn; 0 for a stated job
  bool is_shortened = false;
  int stages = 0;  ///< of a model, drawn or not; 0 for a stated job
  /// Whether some steps of the rows have no bar: too brief for a tick, or too many at once.
  bool omits_steps = false;
  Lane chain;             ///< the steps that set the iteration's time
  std::vector<Row> rows;  ///< a model's stages, or a stated job's compute and then its kinds
  std::vector<Caption> captions;
  std::vector<Link> links;
};

/// With more steps than `most_bars`, it has evenly spaced stages, and then coarser ticks.
/// `placement` is feasible.
[[nodiscard]] Timeline timeline_of(const Cluster& cluster, const Job& job,
                                   const Placement& placement, const TimeModel& model,
                                   int most_bars = 20'000);

}  // namespace podfit::detail::report
