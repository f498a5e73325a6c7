#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "podfit/job.hpp"
#include "podfit/timing.hpp"
#include "timing/graph/pipeline.hpp"
#include "timing/graph/step_graph.hpp"

namespace podfit::detail::timing {

/// A job's ranks by stage. They come in runs, which the stages take in turn.
struct StageRanks {
  int stages = 1;
  int run = 0;
  int count = 0;  ///< in each stage

  [[nodiscard]] int rank(int stage, int place) const {
    return place < run ? (stage * run) + place
                       : (((place / run * stages) + stage) * run) + (place % run);
  }
};

/// Each rank of a stage sends to the one at its place in another.
struct HandOver {
  int to_stage = 0;
  Bytes bytes = 0;
  bool is_mutual = false;
};

/// Traffic that is sent as one. Its ranks are places in its stage.
struct Entry {
  using Shape = std::variant<MeshGroups, HandOver, const ListedGroups*, const Flows*>;

  int kind = 0;
  int stage = 0;
  std::vector<Shape> shapes;
  bool is_reversed = false;                ///< its rings turn the other way
  Reduction reduction = Reduction::kNone;  ///< of a model's entry
};

struct IterationKind {
  std::string name;
  double overlap = 0;  ///< the share of it that starts with the compute
};

/// What a job does in an iteration, wherever it runs.
struct Iteration {
  StageRanks ranks;
  std::vector<IterationKind> kinds;  ///< in the job's order
  std::vector<Entry> entries;
  Pipeline pipeline;  ///< that the steps of a model job are made from
  StepGraph graph;
  /// With many micro-batches, `graph` has fewer and this fewer still. A figure then lies on the
  /// line through theirs, `extension` times their difference beyond that of `graph`.
  std::optional<StepGraph> shorter;
  double extension = 0;
  int micro_batches = 0;               ///< in `graph`; 0 for a stated job
  std::list<ListedGroups> own_groups;  ///< that entries point to, unless they point into the job
  std::unique_ptr<const Job> own_job;  ///< stands for the job where time counts other bytes

  Iteration() = default;
  Iteration(Iteration&&) = default;
  Iteration& operator=(Iteration&&) = default;

  [[nodiscard]] double extend(double of_shorter, double of_graph) const {
    return pipeline.runs * (of_graph + (extension * (of_graph - of_shorter)));
  }
  /// `measure` of a graph, as if that had all micro-batches and runs.
  [[nodiscard]] double extended(const auto& measure) const {
    const double of_graph = measure(graph);
    return extend(shorter ? measure(*shorter) : of_graph, of_graph);
  }
};

/// `job` is valid, and outlives the result. Throws InputError for a wrong `model`.
[[nodiscard]] Iteration iteration_of(const Job& job, int ranks_per_task, const TimeModel& model);

/// The same, as if the job had no model and no steps.
[[nodiscard]] Iteration kinds_in_turn(const Job& job, const JobSchedule& schedule = {});

/// Throws InputError for one that is out of range.
void check_figures(const TimeModel& model);

/// The share of a kind that the user says is hidden, if they do.
[[nodiscard]] std::optional<double> stated_overlap(const JobSchedule& schedule,
                                                   std::string_view kind);

}  // namespace podfit::detail::timing
