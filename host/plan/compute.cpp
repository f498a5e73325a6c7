#include "plan/compute.hpp"

#include <numeric>

#include "model/stages.hpp"
#include "timing/graph/compute.hpp"

namespace podfit::detail::plan {

std::vector<int> balanced_chunks(const ModelJob& job) {
  const int pp = job.parallel.pp;
  const int chunks = pp * job.parallel.vpp;
  const double head = timing::head_in_layers(job);

  // Loads are counted in layers. Only the two ends may have none.
  std::vector<int> layers(chunks);
  std::vector<double> chunk_load(chunks);
  std::vector<double> stage_load(pp);
  chunk_load.back() = stage_load.back() = head + (model::trained_mtp_layers(job) * (1 + head));
  const auto add_layer_to = [&](int chunk) {
    ++layers[chunk];
    ++chunk_load[chunk];
    ++stage_load[chunk % pp];
  };
  // A tie goes to the later one, which holds its activations for a shorter time.
  const auto lightest = [](const std::vector<double>& loads, int first, int stride) {
    int best = first;
    for (int next = first; next < std::ssize(loads); next += stride) {
      if (loads[next] <= loads[best]) best = next;
    }
    return best;
  };
  for (int chunk = 1; chunk < chunks - 1; ++chunk) add_layer_to(chunk);
  for (int given = std::reduce(layers.begin(), layers.end()); given < job.model.depth(); ++given) {
    add_layer_to(lightest(chunk_load, lightest(stage_load, 0, 1), pp));
  }
  return layers;
}

}  // namespace podfit::detail::plan
