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

void add_layer(PipelineStage& stage, const ModelJob& job, const Layer& layer) {
  if (stage.runs.empty() || stage.runs.back().layer != layer) {
    stage.runs.push_back({.layer = layer, .load = mixer_load(layer.mixer, job)});
  }
  ++stage.runs.back().count;
  stage.parameters += layer_parameters(job.model, layer);
}

/// With a projection from twice the hidden size, and three norms.
void add_mtp_layer(PipelineStage& stage, const ModelJob& job) {
  const std::int64_t hidden = job.model.hidden;
  add_layer(stage, job, mtp_layer(job.model));
  stage.parameters += {.split = 2 * hidden * hidden, .copied = 3 * hidden};
  ++stage.embeddings;
  ++stage.heads;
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
  return stage_of_chunk(job, chunk_count(job) - 1) != 0 && (job.model.tied_embeddings || job.mtp);
}

std::vector<PipelineStage> pipeline_chunks(const ModelJob& job) {
  const Model& model = job.model;
  std::vector<PipelineStage> chunks;
  auto layer = model.layers.begin();
  for (const int layers : chunk_layers(job)) {
    PipelineStage& chunk = chunks.emplace_back();
    for (int i = 0; i < layers; ++i) add_layer(chunk, job, *layer++);
  }

  PipelineStage& first = chunks.front();
  ++first.embeddings;
  first.parameters.split += embedding_parameters(model);

  PipelineStage& last = chunks.back();
  ++last.heads;
  const int matrices = (model.tied_embeddings ? 0 : 1) + (copies_embedding(job) ? 1 : 0);
  last.parameters += {.split = matrices * embedding_parameters(model), .copied = model.hidden};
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
    stage.parameters += chunk.parameters;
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
