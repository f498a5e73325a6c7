#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "podfit/model.hpp"

namespace podfit::detail::timing {

enum class PassType : std::uint8_t {
  kForward,
  kBackward,
  kInputGradients,   ///< a backward pass that leaves its weight gradients for later
  kWeightGradients,  ///< of the earliest pass that left them
};

/// One micro-batch through one of a stage's chunks. Each chunk takes them in order.
struct Pass {
  PassType type = PassType::kForward;
  int held = 0;  ///< which of the stage's chunks, in the model's order
};

struct Turn {
  Pass pass;
  std::optional<Pass> beside = std::nullopt;  ///< the two hide each other's expert traffic
};

/// The order in which a valid job's stages run their passes.
class PassOrder {
 public:
  explicit PassOrder(const ModelJob& job);

  /// In one run of the pipeline.
  [[nodiscard]] int micro_batches() const { return micro_batches_; }
  /// The order repeats after so many micro-batches.
  [[nodiscard]] int period() const;

  /// `micro_batches` differs from the job's by whole periods.
  [[nodiscard]] std::vector<Turn> turns(int stage, int micro_batches) const;

 private:
  /// The forward passes of a one-way schedule before a stage's first backward pass.
  [[nodiscard]] std::int64_t warm_up(int stage) const;
  [[nodiscard]] std::vector<Turn> one_way_turns(int stage, int micro_batches) const;

  PipelineSchedule schedule_;
  int pp_;
  int vpp_;
  int micro_batches_;
  /// The micro-batches that pass through a chunk before the stage turns to its next.
  int group_ = 1;
};

}  // namespace podfit::detail::timing
