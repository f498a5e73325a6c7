#pragma once

#include <string>
#include <vector>

#include "podfit/job.hpp"
#include "podfit/model.hpp"

namespace podfit::detail::report {

/// A way to colour a job: a position from 0 to `size - 1` for each rank.
struct Colouring {
  std::string name;
  int size = 1;
  int stride = 1;  ///< rank r is at (r / stride) mod size, unless `by_task` says otherwise
  /// For listed groups, the position of each task's lowest rank that is in one; -1 if none is.
  std::vector<int> by_task;
};

/// Pipeline stages and replicas, where there are several.
[[nodiscard]] std::vector<Colouring> model_colourings(const ModelJob& job);

/// Any roles, then the position in each kind of group that tells tasks apart, the widest stride
/// first.
[[nodiscard]] std::vector<Colouring> stated_colourings(const Job& job, int ranks_per_node);

}  // namespace podfit::detail::report
