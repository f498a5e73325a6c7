#include "replay/uplinks.hpp"

#include <algorithm>

#include "core/saturating.hpp"
#include "core/sequences.hpp"
#include "replay/sub_cluster.hpp"
#include "timing/estimate.hpp"

namespace podfit::detail::replay {
namespace {

constexpr std::int64_t kMostStepsKept = 1 << 19;

double as_share(Duty duty) {
  return static_cast<double>(duty) / kSaturation;
}

}  // namespace

Uplinks::Uplinks(const Cluster& cluster, const Hardware& hardware)
    : network_(cluster, hardware), links_(network_.uplinks().size()) {}

const timing::Iteration& Uplinks::iteration_of(const Workload& workload, int task_size) const {
  if (const auto known = iterations_.find(&workload); known != iterations_.end()) {
    return known->second;
  }
  if (steps_kept_ > kMostStepsKept) {
    iterations_.clear();
    steps_kept_ = 0;
  }
  timing::Iteration made =
      timing::iteration_of(workload.job, task_size, {network_.hardware(), workload.schedule});
  steps_kept_ += made.graph.size();
  return iterations_.emplace(&workload, std::move(made)).first->second;
}

JobFootprint Uplinks::footprint_of(const Workload& workload, std::span<const int> pods) const {
  const SubCluster part(network_.cluster(), offers_for(pods));
  const auto link_of = [&](const UplinkLoad& uplink) {
    return network_.uplink(part.whole_pod(uplink.first_pod), uplink.tier);
  };
  timing::Network network(part.cluster(), network_.hardware());
  for (int link = 0; link < std::ssize(network.uplinks()); ++link) {
    network.set_rate(link, network_.uplinks()[link_of(network.uplinks()[link])].rate);
  }
  const Placement placement = part.placement_in(pods);
  const timing::Iteration& iteration = iteration_of(workload, placement.ranks_per_node);
  const timing::RoutedIteration routed = timing::route(iteration, network, placement);

  JobFootprint footprint{
      .pods = static_cast<int>(part.cluster().pods().size()),
      .alone = std::max<Nanoseconds>(timing::iteration_time(iteration, routed.loads), 1)};
  const std::vector<Tier>& tiers = network_.cluster().tiers();
  std::vector<Bytes> leaving(tiers.size() + 1);  // the domains of each tier
  for (const UplinkLoad& uplink : routed.uplinks) {
    leaving[uplink.tier] += uplink.sent;
    const Duty duty = std::min(times_ratio(uplink.time, kSaturation, footprint.alone), kSaturation);
    footprint.uses.push_back({link_of(uplink), uplink.time, duty});
  }
  footprint.cross_pod_bytes = leaving.front();
  for (std::size_t tier = 0; tier < tiers.size(); ++tier) {
    const Bytes topping_out = leaving[tier] - leaving[tier + 1];
    footprint.cost =
        saturating_add(footprint.cost, saturating_multiply(topping_out, tiers[tier].cost));
  }
  return footprint;
}

void Uplinks::join(int job, const JobFootprint& footprint) {
  for (const JobFootprint::Use& use : footprint.uses) {
    links_[use.link].jobs.push_back(job);
    add_duty(use.link, use.duty);
  }
}

void Uplinks::leave(int job, const JobFootprint& footprint) {
  for (const JobFootprint::Use& use : footprint.uses) {
    std::erase(links_[use.link].jobs, job);
    add_duty(use.link, -use.duty);
  }
}

void Uplinks::add_duty(int link, Duty duty) {
  Duty& total = links_[link].duty;
  if (is_of_pod(link)) {
    if (total > 0) pod_duties_.erase(pod_duties_.find(total));
    if (total + duty > 0) pod_duties_.insert(total + duty);
    pod_duty_sum_ += duty;
  }
  total += duty;
}

std::vector<int> Uplinks::jobs_beside(const JobFootprint& footprint) const {
  std::vector<int> jobs;
  for (const JobFootprint::Use& use : footprint.uses) {
    jobs.insert(jobs.end(), links_[use.link].jobs.begin(), links_[use.link].jobs.end());
  }
  sort_unique(jobs);
  return jobs;
}

Nanoseconds Uplinks::iteration(const JobFootprint& footprint, bool has_joined) const {
  Nanoseconds delay = 0;
  for (const JobFootprint::Use& use : footprint.uses) {
    const Duty others = links_[use.link].duty - (has_joined ? use.duty : 0);
    delay = std::max(delay, times_ratio(use.time, others, kSaturation));
  }
  return saturating_add(footprint.alone, delay);
}

double Uplinks::mean_load() const {
  return as_share(pod_duty_sum_) / static_cast<double>(network_.cluster().pods().size());
}

double Uplinks::peak_load() const {
  return pod_duties_.empty() ? 0 : as_share(*pod_duties_.rbegin());
}

double Uplinks::peak_load(const JobFootprint& footprint) const {
  Duty peak = 0;
  for (const JobFootprint::Use& use : footprint.uses) {
    if (is_of_pod(use.link)) peak = std::max(peak, links_[use.link].duty);
  }
  return as_share(peak);
}

}  // namespace podfit::detail::replay
