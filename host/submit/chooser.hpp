#pragma once

#include <optional>
#include <vector>

#include "podfit/call.hpp"
#include "submit/snapshot.hpp"

namespace podfit::detail::submit {

/// Finds a job's shape and its nodes. What it is given must outlive it.
class Chooser {
 public:
  /// The job's task size must be settled.
  Chooser(Solver& solver, SharedJob job, CallOptions options, const SbatchOptions& asked)
      : solver_(solver), job_(std::move(job)), options_(std::move(options)), asked_(asked) {}

  /// The fewest nodes that hold the job now, or else on the empty cluster, and under blocks the
  /// cheapest segment, the larger on a tie. Throws NoFitError if it can never fit, and InputError
  /// if the user's options ask for a shape that it cannot have.
  [[nodiscard]] Shape shape(const Snapshot& snapshot, std::optional<int> block_size) const;

  /// Throws NoFitError if there is no room now.
  [[nodiscard]] NodeSet nodes(const Snapshot& snapshot, const Shape& shape) const;

 private:
  struct Found {
    NodeSet nodes;
    Cost cost = 0;
  };

  [[nodiscard]] std::vector<Shape> spreads(const Cluster& cluster) const;
  [[nodiscard]] std::vector<Shape> segmented(Shape shape, std::optional<int> block_size) const;

  // Each throws NoFitError.

  [[nodiscard]] Found in_any_pool(const Snapshot& snapshot, const Shape& shape, Moment moment,
                                  const CallOptions& options) const;
  [[nodiscard]] Found among(const Cluster& cluster, const NodeSet& open, const Shape& shape,
                            const CallOptions& options) const;
  [[nodiscard]] Found placed(const Cluster& cluster, const NodeSet& open, const Shape& shape,
                             const CallOptions& options) const;

  Solver& solver_;
  SharedJob job_;
  CallOptions options_;
  const SbatchOptions& asked_;
};

}  // namespace podfit::detail::submit
