#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "podfit/cluster.hpp"
#include "podfit/job.hpp"
#include "podfit/model.hpp"
#include "podfit/placement.hpp"
#include "podfit/types.hpp"

// An estimate of an iteration's time, as in docs/time.md. It ranks placements; it does not predict
// a run.
namespace podfit {
#pragma GCC visibility push(default)

/// An estimate is rounded to this, so that integers decide between placements.
using Nanoseconds = std::int64_t;

[[nodiscard]] constexpr double to_seconds(Nanoseconds time) {
  return static_cast<double>(time) / 1e9;
}

/// Rates are GB/s for one device in one direction, and latencies are microseconds.
/// The defaults are the preset `meta-roce`.
struct Hardware {
  std::string name = "meta-roce";
  double scale_up_rate = 450;
  double scale_out_rate = 50;
  double scale_up_efficiency = 0.8;
  double scale_out_efficiency = 0.9;
  double scale_up_latency = 3.3;
  double scale_out_latency = 3.6;  ///< inside a Pod
  double tier_latency = 2;         ///< more, for each tier that a message climbs
  /// The scale-up network joins a whole Pod, as in an NVL72 rack, and not only a node.
  bool scale_up_spans_pod = false;
  /// The rate of a domain's NICs over that of its uplink, from the Pod upward. The last serves any
  /// higher tiers.
  std::vector<double> oversubscription = {7};
  /// Switches add gradients. Estimates and calls heed it; give a `Solver` the job `aggregated`.
  bool aggregation = false;

  bool operator==(const Hardware&) const = default;
};

/// Throws InputError for a figure that is out of range.
void validate(const Hardware& hardware);

[[nodiscard]] std::optional<Hardware> find_hardware(std::string_view name);
[[nodiscard]] std::vector<std::string_view> hardware_names();

/// A JSON file that changes some figures of a preset. Throws InputError.
[[nodiscard]] Hardware read_hardware(const std::filesystem::path& path);

/// One device. The defaults are the preset `h100`.
struct Accelerator {
  std::string name = "h100";
  double memory_gib = 80;
  double peak_tflops = 989;           ///< dense bf16
  double efficiency = 0.5;            ///< the share of that peak which kernels achieve
  double reserved_gib = 6;            ///< for the runtime, communication buffers and fragmentation
  std::string network = "meta-roce";  ///< the preset of `Hardware` that it usually comes with
  bool predates_blackwell = true;
  bool has_fp8 = true;  ///< at twice the peak; without it, an fp8 job runs at the rate of bf16

  /// What the reserve leaves.
  [[nodiscard]] Bytes usable_memory() const;
  bool operator==(const Accelerator&) const = default;
};

/// Throws InputError for a figure that is out of range.
void validate(const Accelerator& accelerator);

/// By its name in any letter case.
[[nodiscard]] std::optional<Accelerator> find_accelerator(std::string_view name);
[[nodiscard]] std::vector<std::string_view> accelerator_names();

/// What a job's traffic does not say: when it is sent. The default suits stated traffic, which
/// follows `Job::steps`.
struct JobSchedule {
  /// That the job was derived from. It gives the graph of compute and transfers.
  std::optional<ModelJob> model = std::nullopt;
  Accelerator accelerator = {};
  /// By kind, the share that is hidden: it starts with the compute, in place of what the model's
  /// keys imply. "*" serves the kinds that are not named. Not for a job with steps.
  std::map<std::string, double> overlap = {};
};

/// The schedule of `derive_job(job, ...)`. Throws InputError if either is not valid.
[[nodiscard]] JobSchedule derive_schedule(const ModelJob& job, const Accelerator& accelerator = {});

/// A domain's link to the tier above. At tier 0 the domain is a Pod.
struct UplinkLoad {
  int tier = 0;
  int first_pod = 0;  ///< of the domain
  Bytes sent = 0;
  Bytes received = 0;
  double rate = 0;       ///< GB/s each way, after its efficiency
  Nanoseconds time = 0;  ///< of the busier direction
};

/// The domain's own name, after those of the domains above it: "spine1/pod3".
[[nodiscard]] std::string name_of(const Cluster& cluster, const UplinkLoad& uplink);

enum class LinkType : std::uint8_t { kScaleUp, kNic, kUplink, kCircuits };

struct KindTime {
  std::string name;
  Nanoseconds time = 0;                 ///< of its busiest link
  Nanoseconds exposed = 0;              ///< its part of `TimeEstimate::communication`
  LinkType limit = LinkType::kScaleUp;  ///< its busiest link
  double overlap = 0;                   ///< the share of it that was taken to be hidden
};

struct TimeEstimate {
  /// What communication adds to an iteration.
  Nanoseconds communication = 0;
  Nanoseconds iteration = 0;
  /// The time of the busiest link of all, at its full rate. No overlap makes an iteration shorter.
  Nanoseconds bound = 0;
  /// No way of sharing the links runs these steps sooner.
  Nanoseconds least = 0;
  std::vector<KindTime> kinds;      ///< in the job's order
  std::vector<UplinkLoad> uplinks;  ///< those that carry any of the job's bytes, the busiest first
};

/// All that an estimate assumes.
struct TimeModel {
  Hardware hardware;
  JobSchedule schedule;
};

/// Throws InputError for a wrong job, placement or model. The time grows with the members of
/// groups, not with their pairs.
[[nodiscard]] TimeEstimate estimate_time(const Cluster& cluster, const Job& job,
                                         const Placement& placement, const TimeModel& model = {});

/// The stated job, with steps, whose time is that of `model.schedule.model` under any placement.
/// Its all-reduces are marked as such, and not yet aggregated. `ranks_per_node` is as for
/// `derive_job`. Throws InputError.
[[nodiscard]] Job derive_graph(const TimeModel& model, int ranks_per_node);

#pragma GCC visibility pop
}  // namespace podfit
