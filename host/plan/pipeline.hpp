#pragma once

#include <span>
#include <vector>

#include "podfit/model.hpp"

namespace podfit::detail::plan {

/// Throws InputError for a job that is not valid, or has too few layers or micro-batches to
/// interleave.
void require_pipeline(const ModelJob& job);

/// Whether micro-batches enter or leave at both ends, as in DeepSeek's two schedules.
[[nodiscard]] inline bool is_two_way(const ModelJob& job) {
  return job.schedule >= PipelineSchedule::kDualPipe;
}

/// The chunks whose weights a stage holds, in the model's order.
[[nodiscard]] std::vector<int> held_chunks(const ModelJob& job, int stage);

/// The most that a stage holds at once, if a forward pass through chunk c leaves `by_chunk[c]`
/// until its weight gradients are made.
[[nodiscard]] double peak_held(const ModelJob& job, int stage, std::span<const double> by_chunk);

}  // namespace podfit::detail::plan
