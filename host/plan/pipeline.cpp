#include "plan/pipeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "model/stages.hpp"
#include "podfit/error.hpp"
#include "timing/graph/pipeline_order.hpp"

namespace podfit::detail::plan {
namespace {

/// Enough micro-batches for the warm-up and a whole period after it.
int settled_run(const timing::PassOrder& order, int pp) {
  const std::int64_t period = order.period();
  const std::int64_t periods = ((2 * pp + period - 1) / period) + 1;
  const int all = order.micro_batches();
  return static_cast<int>(std::min<std::int64_t>(all, (periods * period) + (all % period)));
}

}  // namespace

void require_pipeline(const ModelJob& job) {
  validate(job);
  const Parallel& sizes = job.parallel;
  // The embedding and the loss may each have a chunk to themselves.
  if (const int chunks = model::chunk_count(job); chunks > job.model.depth() + 2) {
    throw InputError(fmt::format("pp * vpp makes {} chunks, too many for the model's {} layers",
                                 chunks, job.model.depth()));
  }
  if (const int count = timing::PassOrder(job).micro_batches(); sizes.vpp > 1 && count < sizes.pp) {
    throw InputError(
        fmt::format("Megatron needs at least pp micro-batches for virtual stages, but pp is {} and "
                    "there are {}",
                    sizes.pp, count));
  }
}

std::vector<int> held_chunks(const ModelJob& job, int stage) {
  const int count = model::chunk_count(job);
  if (is_two_way(job)) {
    const int mirror = count - 1 - stage;
    return {std::min(stage, mirror), std::max(stage, mirror)};
  }
  std::vector<int> chunks;
  for (int chunk = stage; chunk < count; chunk += job.parallel.pp) chunks.push_back(chunk);
  return chunks;
}

double peak_held(const ModelJob& job, int stage, std::span<const double> by_chunk) {
  using enum timing::PassType;
  const std::vector<int> chunks = held_chunks(job, stage);
  std::vector<double> put_off;  // by the passes that have left their weight gradients
  std::size_t caught_up = 0;
  double held = 0;
  double peak = 0;
  const auto take = [&](const timing::Pass& pass) {
    const double size = by_chunk[chunks[pass.held]];
    switch (pass.type) {
      case kForward:
        held += size;
        peak = std::max(peak, held);
        break;
      case kBackward:
        held -= size;
        break;
      case kInputGradients:
        put_off.push_back(size);
        break;
      case kWeightGradients:
        held -= put_off[caught_up++];
        break;
    }
  };
  const timing::PassOrder order(job);
  for (const auto& [pass, beside] : order.turns(stage, settled_run(order, job.parallel.pp))) {
    take(pass);
    if (beside) take(*beside);
  }
  return peak;
}

}  // namespace podfit::detail::plan
