#include <mutex>

#include "podfit/call.hpp"

namespace podfit {

struct SharedJob::State {
  JobSpec spec;
  std::mutex mutex;
  std::shared_ptr<const SettledJob> settled;
  std::shared_ptr<const SettledJob> aggregated;
};

SharedJob::SharedJob(JobSpec spec) : state_(std::make_shared<State>()) {
  state_->spec = std::move(spec);
}

const JobSpec& SharedJob::spec() const {
  return state_->spec;
}

int SharedJob::task_size(const Cluster& cluster) const {
  return spec().ranks_per_node() != 0 ? spec().ranks_per_node() : cluster.usual_node_size();
}

std::shared_ptr<const SettledJob> SharedJob::settle(int ranks_per_node) const {
  const int size = spec().ranks_per_node() != 0 ? spec().ranks_per_node() : ranks_per_node;
  const std::scoped_lock lock(state_->mutex);
  if (!state_->settled || state_->settled->spec.ranks_per_node() != size) {
    auto settled = std::make_shared<SettledJob>();
    settled->spec = spec();
    settled->spec.assume_ranks_per_node(size);
    settled->job = settled->spec.to_job();
    state_->settled = std::move(settled);
  }
  return state_->settled;
}

std::shared_ptr<const SettledJob> SharedJob::settle(int ranks_per_node,
                                                    const Hardware& hardware) const {
  std::shared_ptr<const SettledJob> plain = settle(ranks_per_node);
  if (!hardware.aggregation) return plain;
  const std::scoped_lock lock(state_->mutex);
  std::shared_ptr<const SettledJob>& kept = state_->aggregated;
  if (!kept || kept->spec.ranks_per_node() != plain->spec.ranks_per_node()) {
    kept = std::make_shared<SettledJob>(SettledJob{plain->spec, aggregated(plain->job)});
  }
  return kept;
}

}  // namespace podfit
