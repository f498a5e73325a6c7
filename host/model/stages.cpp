#include "model/stages.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "model/parameters.hpp"
#include "podfit/model.hpp"

namespace podfit::detail::model {
namespace {

void add_layer(PipelineStage& stage, const ModelJob& job, const Layer& layer, bool is_recomputed) {
  if (stage.runs.empty() || stage.runs.back().layer != layer ||
      stage.runs.back().is_recomputed != is_recomputed) {
    stage.runs.push_back(
        {.layer = layer, .load = mixer_load(layer.mixer, job), .is_recomputed = is_recomputed});
  }
  ++stage.runs.back().count;
  stage.parameters += layer_parameters(job.model, layer);
}

/// With a projection from twice the hidden size, and three norms.
void add_mtp_layer(PipelineStage& stage, const ModelJob& job) {
  const std::int64_t hidden = job.model.hidden;
  // Megatron's `block` method leaves these layers out.
  const bool is_recomputed = job.recompute == Recompute::kFull && job.recompute_layers == 0;
  add_layer(stage, job, mtp_layer(job.model), is_recomputed);
  ++stage.mtp_layers;
  if (is_recomputed) ++stage.recomputed_mtp_layers;
  const Parameters around{.split = 2 * hidden * hidden, .copied = 3 * hidden};
  stage.parameters += around;
  stage.head_weights += around;
  ++stage.embeddings;
  ++stage.heads;
}

/// torchtitan shards the two matrices apart, even in a model that ties them.
bool ties_embeddings(const ModelJob& job) {
  return job.model.tied_embeddings && job.framework == Framework::kMegatron;
}

bool is_recurrent(const Mixer& mixer) {
  return std::holds_alternative<DeltaAttention>(mixer) || std::holds_alternative<Mamba1>(mixer) ||
         std::holds_alternative<Mamba2>(mixer);
}

}  // namespace

Layer mtp_layer(const Model& model) {
  Layer last;
  for (const Layer& layer : model.layers) {
    if (layer.has_mixer() && !is_recurrent(layer.mixer)) last.mixer = layer.mixer;
    if (!std::holds_alternative<std::monostate>(layer.feed_forward)) {
      last.feed_forward = layer.feed_forward;
    }
  }
  return last;
}

int trained_mtp_layers(const ModelJob& job) {
  return job.mtp ? std::max(job.model.mtp_layers, 1) : 0;
}

int chunk_count(const ModelJob& job) {
  return job.parallel.pp * (job.schedule == PipelineSchedule::kDualPipeV ? 2 : job.parallel.vpp);
}

int stage_of_chunk(const ModelJob& job, int chunk) {
  const int pp = job.parallel.pp;
  const bool runs_back = job.schedule == PipelineSchedule::kDualPipeV && chunk >= pp;
  return runs_back ? (2 * pp) - 1 - chunk : chunk % pp;
}

bool copies_embedding(const ModelJob& job) {
  const bool ends_meet =
      job.schedule == PipelineSchedule::kDualPipe || stage_of_chunk(job, chunk_count(job) - 1) == 0;
  return !ends_meet && (ties_embeddings(job) || job.mtp);
}

std::vector<PipelineStage> pipeline_chunks(const ModelJob& job) {
  const Model& model = job.model;
  std::vector<PipelineStage> chunks;
  auto layer = model.layers.begin();
  const std::vector<int> counts = chunk_layers(job);
  std::vector<int> layers_on_stage(job.parallel.pp);
  for (int number = 0; const int layers : counts) {
    PipelineStage& chunk = chunks.emplace_back();
    int& on_stage = layers_on_stage[stage_of_chunk(job, number++)];
    for (int i = 0; i < layers; ++i) {
      const bool is_taken = ++on_stage % job.recompute_every == 0 &&
                            (job.recompute_layers == 0 || i < job.recompute_layers);
      add_layer(chunk, job, *layer++, job.recompute == Recompute::kFull && is_taken);
    }
  }

  PipelineStage& first = chunks.front();
  ++first.embeddings;
  first.embedding_weights.split = embedding_parameters(model);
  first.parameters += first.embedding_weights;

  PipelineStage& last = chunks.back();
  ++last.heads;
  const int matrices = (ties_embeddings(job) ? 0 : 1) + (copies_embedding(job) ? 1 : 0);
  last.head_weights = {.split = matrices * embedding_parameters(model), .copied = model.hidden};
  last.parameters += last.head_weights;
  for (int i = 0; i < trained_mtp_layers(job); ++i) add_mtp_layer(last, job);
  return chunks;
}

std::vector<PipelineStage> pipeline_stages(const ModelJob& job) {
  const std::vector<PipelineStage> chunks = pipeline_chunks(job);
  std::vector<PipelineStage> stages(job.parallel.pp);
  for (int number = 0; const PipelineStage& chunk : chunks) {
    PipelineStage& stage = stages[stage_of_chunk(job, number++)];
    stage.runs.insert(stage.runs.end(), chunk.runs.begin(), chunk.runs.end());
    stage.embeddings += chunk.embeddings;
    stage.heads += chunk.heads;
    stage.mtp_layers += chunk.mtp_layers;
    stage.recomputed_mtp_layers += chunk.recomputed_mtp_layers;
    stage.parameters += chunk.parameters;
    stage.embedding_weights += chunk.embedding_weights;
    stage.head_weights += chunk.head_weights;
  }
  return stages;
}

}  // namespace podfit::detail::model

namespace podfit {

std::vector<int> chunk_layers(const ModelJob& job) {
  validate(job);
  if (!job.layers_per_chunk.empty()) {
    return job.layers_per_chunk;
  }
  const int chunks = detail::model::chunk_count(job);
  std::vector<int> layers(chunks, job.model.depth() / chunks);
  std::fill_n(layers.begin(), job.model.depth() % chunks, (job.model.depth() / chunks) + 1);
  return layers;
}

}  // namespace podfit
