#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "podfit/files.hpp"
#include "podfit/job.hpp"
#include "podfit/timing.hpp"
#include "podfit/trace.hpp"

// What the jobs of a trace train, and synthetic traces, as in docs/workloads.md.
namespace podfit {
#pragma GCC visibility push(default)

/// Models for ranges of sizes. A size that no entry covers falls to the built-in rule.
struct JobMix {
  struct Entry {
    int min_devices = 1;
    int max_devices = 0;  ///< 0 means no limit
    int weight = 1;       ///< among the entries that cover a size
    JobFlags keys;        ///< of a model job, without `ranks`
  };

  std::string source;  ///< the file, for messages
  std::vector<Entry> entries;
};

/// Throws InputError with the file, the place and the cause.
[[nodiscard]] JobMix read_mix(const std::filesystem::path& path);

/// A model in a layout of one size.
struct Workload {
  std::string model;
  std::string layout;  ///< for people, such as "pp 4 x dp 16 with ep 8"
  /// `ranks` is the job's devices, and `ranks_per_node` is a whole node or all of a smaller job.
  Job job;
  JobSchedule schedule;  ///< with `compute`, so that an iteration has a length
};

struct Workloads {
  std::vector<Workload> kinds;  ///< each is distinct
  std::vector<int> of_job;      ///< for each job of the trace; -1 if it is skipped or too large
};

/// The trace's own model wins, then the mix, then the built-in rule, which serves every size.
/// Jobs of more than `most_devices` get none. Throws InputError, naming the line or the entry, for
/// a stated layout that does not suit its job.
[[nodiscard]] Workloads assign_workloads(const Trace& trace, const JobMix& mix,
                                         int devices_per_node, std::int64_t most_devices,
                                         std::uint64_t seed);

#pragma GCC visibility pop
}  // namespace podfit
