#include "plan/compute.hpp"

#include <algorithm>
#include <numeric>

#include "core/sequences.hpp"
#include "model/stages.hpp"
#include "plan/pipeline.hpp"
#include "timing/graph/compute.hpp"

namespace podfit::detail::plan {

std::vector<int> balanced_chunks(const ModelJob& job) {
  const int chunks = model::chunk_count(job);
  const double head = timing::head_in_layers(job);

  // Loads are counted in layers. Only the two ends may have none.
  std::vector<int> layers(chunks, 1);
  layers.front() = layers.back() = 0;
  const double after_layers = head + (model::trained_mtp_layers(job) * (1 + head));
  const auto chunk_load = [&](int chunk) {
    return layers[chunk] + (chunk == chunks - 1 ? after_layers : 0);
  };
  const auto stage_load = [&](const std::vector<int>& held) {
    double load = 0;
    for (const int chunk : held) load += chunk_load(chunk);
    return load;
  };
  const auto stages =
      transformed(indices(job.parallel.pp), [&](int stage) { return held_chunks(job, stage); });
  // A tie goes to the later one, which holds its activations for a shorter time.
  const auto lightest = [](const auto& all, const auto& load) -> const auto& {
    return *std::ranges::min_element(all.rbegin(), all.rend(), {}, load);
  };
  for (int given = std::reduce(layers.begin(), layers.end()); given < job.model.depth(); ++given) {
    ++layers[lightest(lightest(stages, stage_load), chunk_load)];
  }
  return layers;
}

}  // namespace podfit::detail::plan
