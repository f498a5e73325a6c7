#pragma once

#include <vector>

#include "model/mixers.hpp"
#include "model/parameters.hpp"
#include "podfit/model.hpp"

namespace podfit::detail::model {

/// What one chunk of the model runs, or one pipeline stage over all its chunks.
struct PipelineStage {
  /// Equal layers that follow each other on the stage.
  struct Run {
    Layer layer;
    MixerLoad load;
    int count = 0;
    bool is_recomputed = false;  ///< as a whole, under `Recompute::kFull`
  };

  std::vector<Run> runs;
  int embeddings = 0;  ///< look-ups for each token: an MTP layer makes its own
  int heads = 0;       ///< passes through the output head, likewise
  int mtp_layers = 0;
  int recomputed_mtp_layers = 0;
  Parameters parameters;
  /// Of those, the ones outside the layers.
  Parameters embedding_weights;
  Parameters head_weights;  ///< with the final norm, and the projections of MTP layers

  /// Of `term(layer, load)` over its layers.
  template <typename Term>
  [[nodiscard]] double sum(const Term& term) const {
    double total = 0;
    for (const Run& run : runs) total += run.count * static_cast<double>(term(run.layer, run.load));
    return total;
  }

  /// Of `term(run)`, which is for one layer of the run.
  template <typename Term>
  [[nodiscard]] double sum_runs(const Term& term) const {
    double total = 0;
    for (const Run& run : runs) total += run.count * static_cast<double>(term(run));
    return total;
  }
};

/// A layer for multi-token prediction has the model's last attention and last feed-forward block.
[[nodiscard]] Layer mtp_layer(const Model& model);

/// The multi-token-prediction layers that the job trains, all in its last chunk.
[[nodiscard]] int trained_mtp_layers(const ModelJob& job);

/// The parts that the pipeline cuts the model into.
[[nodiscard]] int chunk_count(const ModelJob& job);

/// Under DualPipe, the mirror image of this stage holds the chunk too.
[[nodiscard]] int stage_of_chunk(const ModelJob& job, int chunk);

/// One for each chunk. Checks the job.
[[nodiscard]] std::vector<PipelineStage> pipeline_chunks(const ModelJob& job);

/// One for each pipeline stage, without the second copy that DualPipe adds. Checks the job.
[[nodiscard]] std::vector<PipelineStage> pipeline_stages(const ModelJob& job);

/// Whether the last stage holds a copy of the first stage's embedding.
[[nodiscard]] bool copies_embedding(const ModelJob& job);

}  // namespace podfit::detail::model
