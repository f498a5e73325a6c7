#include "podfit/replay.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <limits>
#include <system_error>
#include <utility>

#include "core/pools.hpp"
#include "core/saturating.hpp"
#include "core/text.hpp"
#include "core/with_context.hpp"
#include "formats/folder.hpp"
#include "podfit/error.hpp"
#include "podfit/limits.hpp"
#include "replay/digest.hpp"
#include "replay/placer.hpp"
#include "replay/simulation.hpp"
#include "solver/calls.hpp"
#include "workloads/signature.hpp"

namespace podfit {
namespace {

using namespace detail;
using namespace detail::replay;

/// The load counts in these parts, so that integers give the arrivals.
constexpr std::int64_t kLoadUnit = 1'000'000;
constexpr double kLeastLoad = 0.001;
constexpr double kMostLoad = 1e6;

/// A trace may come from a program, and not from a reader.
void check_trace(const Trace& trace) {
  const auto is_time = [](Milliseconds time) { return time >= 0 && time <= kLongestTime; };
  Milliseconds last_submit = 0;
  for (const TraceJob& job : trace.jobs) {
    const auto refuse = [&](std::string_view cause) {
      throw InputError(fmt::format("job {} of the trace {}", quote(job.id), cause));
    };
    if (job.follows < -1 || job.follows >= &job - trace.jobs.data())
      refuse("follows a job that is not before it");
    if (job.skip != Skip::kNone) continue;
    if (!std::ranges::all_of(std::array{job.submit, job.run_time, job.estimate, job.hold}, is_time))
      refuse("has a time out of range");
    if (job.submit < std::exchange(last_submit, job.submit)) refuse("is out of order");
    if (job.devices < 1) refuse("has no devices, but is not marked as skipped");
    if (job.tenant < -1 || job.tenant >= std::ssize(trace.tenants)) refuse("has an unknown tenant");
    if (job.layout < -1 || job.layout >= std::ssize(trace.layouts)) refuse("has an unknown layout");
  }
}

/// sacct's table of fixed widths ends a name that it cuts short with a '+'.
void check_quotas_have_whole_names(const Trace& trace, const ReplayOptions& options) {
  for (const std::string& name : trace.tenants) {
    if (trace.format != "sacct" || !name.ends_with('+')) continue;
    if (!options.quotas.contains(name) && !options.quotas.contains("*")) continue;
    throw InputError(
        fmt::format("{}: the tenant {} was cut short by sacct and may stand for several, so it can "
                    "have no quota; export the log with --parsable2",
                    trace.source, quote(name)));
  }
}

bool is_rerun_of(const TraceJob& job, const TraceJob& earlier) {
  return job.id == earlier.id && job.devices == earlier.devices && job.layout == earlier.layout &&
         job.skip == earlier.skip;
}

/// Each job with its workload and its submission, or the reason why it has no workload.
ReplayResult prepared(const FreeDevices& at_start, const Trace& trace,
                      const ReplayOptions& options) {
  const std::int64_t largest = std::min<std::int64_t>(at_start.largest_job(), limits::kRanks);
  Workloads workloads =
      assign_workloads(trace, options.mix, at_start.task_size(), largest, options.search.seed);
  ReplayResult result{.jobs = std::vector<JobOutcome>(trace.jobs.size()),
                      .workloads = std::move(workloads.kinds),
                      .devices = at_start.cluster().free_devices()};
  const std::int64_t load = std::llround(options.load * kLoadUnit);
  for (std::size_t job = 0; job < trace.jobs.size(); ++job) {
    const TraceJob& logged = trace.jobs[job];
    const bool is_too_large = logged.skip == Skip::kNone && logged.devices > largest;
    if (logged.follows >= 0 && is_rerun_of(logged, trace.jobs[logged.follows]))
      workloads.of_job[job] = workloads.of_job[logged.follows];
    result.jobs[job] = {.skip = is_too_large ? Skip::kTooLarge : logged.skip,
                        .workload = workloads.of_job[job],
                        .submit = times_ratio(logged.submit, kLoadUnit, load)};
  }
  return result;
}

void add_workload(Digest& digest, const Workload& workload) {
  digest.add(workload.model, workload.layout, workload.schedule.accelerator.name);
  if (workload.schedule.model) digest.add(workloads::signature_of(*workload.schedule.model));
  for (const Traffic& entry : workload.job.traffic) {
    digest.add(entry.name, total_bytes(entry, workload.job.ranks));
    if (const auto* mesh = std::get_if<MeshGroups>(&entry.shape))
      digest.add(mesh->size, mesh->stride);
    if (const auto* listed = std::get_if<ListedGroups>(&entry.shape)) digest.add(listed->groups);
  }
}

/// A hash of all that decides a replay, within one version of podfit.
std::uint64_t fingerprint(const Cluster& cluster, const Trace& trace, const ReplayOptions& options,
                          const ReplayResult& prepared) {
  const SearchOptions& search = options.search;
  const Hardware& hardware = options.hardware;
  const NodeFailures failures = options.failures.value_or(NodeFailures{});
  Digest digest;
  digest.add(static_cast<int>(search.policy),
             static_cast<int>(search.effort.value_or(Effort::kNormal)), search.seed,
             search.rounds.value_or(-1), search.starts.value_or(0),
             static_cast<int>(options.queueing), options.backfill_depth, options.true_estimates,
             options.slowdown, options.for_time, options.patience, failures.mean_time_between,
             failures.repair_time);
  digest.add(fmt::format("{} {} {} {} {} {} {} {} {}", hardware.scale_up_rate,
                         hardware.scale_out_rate, hardware.scale_up_efficiency,
                         hardware.scale_out_efficiency, hardware.scale_up_latency,
                         hardware.scale_out_latency, hardware.tier_latency,
                         hardware.scale_up_spans_pod, fmt::join(hardware.oversubscription, " ")));
  if (hardware.aggregation) digest.add(std::string("aggregation"));
  for (const auto& [tenant, devices] : options.quotas) digest.add(tenant, devices);
  for (const Tier& tier : cluster.tiers()) digest.add(tier.cost);
  for (const Pod& pod : cluster.pods()) {
    digest.add(pod.name, pod.parents, pod.fabric, pod.nodes.size());
    for (const Node& node : pod.nodes) digest.add(node.devices, node.free);
  }
  for (const Workload& workload : prepared.workloads) add_workload(digest, workload);
  digest.add(trace.tenants);
  for (std::size_t job = 0; job < trace.jobs.size(); ++job) {
    const TraceJob& logged = trace.jobs[job];
    digest.add(prepared.jobs[job].submit, prepared.jobs[job].workload, logged.run_time,
               logged.estimate, logged.devices, logged.tenant, logged.hold, logged.follows,
               logged.gang);
  }
  return digest.value();
}

/// Each version has names of its own, since its searches may give other answers.
std::filesystem::path checkpoint_file(const std::filesystem::path& folder,
                                      std::uint64_t fingerprint) {
  with_context("--checkpoint", [&] { formats::make_folder(folder); });
  return folder / fmt::format("{:016x}-{}.checkpoint", fingerprint, PODFIT_VERSION);
}

}  // namespace

void validate(const ReplayOptions& options) {
  const SearchOptions& search = options.search;
  if (search.time_limit || search.deadline) {
    throw InputError("a replay takes no time limit, since its result must repeat; set the effort");
  }
  if (!search.rules.empty() || search.start)
    throw InputError("a replay takes no rules and no start");
  if (options.for_time) solver::check_policy_for_time(search.policy);
  if (std::isnan(options.load) || options.load < kLeastLoad || options.load > kMostLoad) {
    throw InputError(fmt::format("--load: the load is {}; it must be from {} to {}", options.load,
                                 kLeastLoad, with_commas(std::llround(kMostLoad))));
  }
  solver::check_range("the backfill depth", options.backfill_depth, 0,
                      std::numeric_limits<int>::max());
  solver::check_range("the patience in milliseconds", options.patience, 0, kLongestTime);
  for (const auto& [tenant, devices] : options.quotas) {
    solver::check_range("the quota of " + quote(tenant), devices, 0, kMaxCost);
  }
  if (options.failures) {
    const auto [between, repair] = *options.failures;
    solver::check_range("the repair time in milliseconds", repair, 0, kLongestTime);
    solver::check_range("the mean time between failures in milliseconds", between, 0, kLongestTime);
    if (between <= repair) {
      throw InputError(fmt::format(
          "--mtbf: the mean time between a node's failures, {} s, must be longer than its "
          "repair time, {} s",
          static_cast<double>(between) / 1000, static_cast<double>(repair) / 1000));
    }
  }
  validate(options.hardware);
}

ReplayResult replay(Solver& solver, const Cluster& cluster, const Trace& trace,
                    const ReplayOptions& options) {
  const auto begun = std::chrono::steady_clock::now();
  const Cluster pool = narrowed_to(cluster, largest_pool(cluster));
  validate(options);
  check_trace(trace);
  check_quotas_have_whole_names(trace, options);
  if (options.search.backend == Backend::kCuda) {
    // A missing GPU shows at once, and not at the first job that spans Pods.
    static_cast<void>(solver.place(pool, Job{1, 1}, options.search));
  }
  const FreeDevices at_start(pool);
  ReplayResult result = prepared(at_start, trace, options);
  std::optional<std::filesystem::path> file;
  if (options.checkpoint)
    file = checkpoint_file(*options.checkpoint, fingerprint(pool, trace, options, result));
  Journal journal(file);
  try {
    simulate(solver, at_start, trace, options, journal, result);
  } catch (const Interruption&) {
    result.is_interrupted = true;
  } catch (const DeviceError&) {
    journal.save();
    throw;
  }
  journal.save();
  result.searches = journal.answers();
  result.resumed_searches = journal.recalled();
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - begun).count();
  return result;
}

}  // namespace podfit
