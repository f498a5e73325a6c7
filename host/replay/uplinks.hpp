#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "podfit/workloads.hpp"
#include "timing/graph/iteration.hpp"
#include "timing/links/network.hpp"

namespace podfit::detail::replay {

/// The share of the time that an uplink is busy, in millionths.
using Duty = std::int64_t;
inline constexpr Duty kSaturation = 1'000'000;

/// What a placed job asks of the network in an iteration. It is empty for a job in one Pod.
struct JobFootprint {
  struct Use {
    int link = 0;
    Nanoseconds time = 0;  ///< with the uplink to itself
    Duty duty = 0;
  };

  int pods = 1;
  Cost cost = 0;
  Bytes cross_pod_bytes = 0;
  Nanoseconds alone = 0;  ///< the iteration, with no neighbours
  std::vector<Use> uses;
};

/// The uplinks of a cluster, and the running jobs that share them.
class Uplinks {
 public:
  /// Both must outlive this.
  Uplinks(const Cluster& cluster, const Hardware& hardware);

  /// `pods` has the Pod of each task, and `workload` outlives this.
  [[nodiscard]] JobFootprint footprint_of(const Workload& workload,
                                          std::span<const int> pods) const;

  void join(int job, const JobFootprint& footprint);
  void leave(int job, const JobFootprint& footprint);
  /// The jobs on any of its uplinks, ascending.
  [[nodiscard]] std::vector<int> jobs_beside(const JobFootprint& footprint) const;

  /// Among its neighbours. An uplink is shared equally, so a transfer takes longer by its own time
  /// for each unit of their duty. Uplinks work side by side, so the worst one counts.
  [[nodiscard]] Nanoseconds iteration(const JobFootprint& footprint, bool has_joined) const;

  [[nodiscard]] Duty duty_at(int pod) const { return links_[network_.uplink(pod, 0)].duty; }
  // Of the Pods' own uplinks, as shares of 1.
  [[nodiscard]] double mean_load() const;
  [[nodiscard]] double peak_load() const;
  [[nodiscard]] double peak_load(const JobFootprint& footprint) const;

 private:
  struct SharedLink {
    Duty duty = 0;
    std::vector<int> jobs;
  };

  [[nodiscard]] bool is_of_pod(int link) const { return network_.uplinks()[link].tier == 0; }
  /// Valid until the next call.
  [[nodiscard]] const timing::Iteration& iteration_of(const Workload& workload,
                                                      int task_size) const;
  void add_duty(int link, Duty duty);

  timing::Network network_;
  std::vector<SharedLink> links_;
  std::multiset<Duty> pod_duties_;  // those above 0
  Duty pod_duty_sum_ = 0;
  mutable std::map<const Workload*, timing::Iteration> iterations_;
  mutable std::int64_t steps_kept_ = 0;
};

}  // namespace podfit::detail::replay
