#include "plan/time_bound.hpp"

#include <algorithm>

#include "model/stages.hpp"
#include "timing/figures.hpp"
#include "timing/graph/compute.hpp"
#include "timing/graph/pipeline_order.hpp"

namespace podfit::detail::plan {

Nanoseconds least_time(const ModelJob& job, const Accelerator& accelerator) {
  double longest = 0;
  for (const model::PipelineStage& stage : model::pipeline_stages(job)) {
    const timing::ChunkTimes times = timing::chunk_times(job, stage, accelerator);
    longest = std::max(longest, times.forward + times.backward);
  }
  return timing::rounded_figure(0.999e9 * longest * timing::PassOrder(job).micro_batches());
}

}  // namespace podfit::detail::plan
