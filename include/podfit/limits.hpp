#pragma once

#include <cstdint>

/// Inputs past these limits are refused before anything of their size is allocated.
namespace podfit::limits {

inline constexpr int kRanks = 1 << 24;
inline constexpr int kNodes = 1 << 22;
inline constexpr int kPods = 1 << 20;
inline constexpr int kTiers = 8;
inline constexpr int kTierCost = 1 << 20;
inline constexpr int kDevicesPerNode = 1024;
inline constexpr int kThreads = 1024;
inline constexpr int kStarts = 1 << 20;
inline constexpr int kPorts = 4096;
inline constexpr int kSlots = 64;
/// That a job on circuits may use.
inline constexpr int kCircuitPods = 2048;
inline constexpr int kStepSeconds = 1 << 20;

/// Pairs of tasks that exchange bytes, counted once for each traffic entry that joins them.
inline constexpr std::int64_t kTaskPairs = std::int64_t{1} << 26;

inline constexpr std::int64_t kFileBytes = std::int64_t{1} << 28;
/// A Kubernetes list before its bulk is dropped. 100,000 nodes take about 2 GiB.
inline constexpr std::int64_t kListBytes = std::int64_t{1} << 32;
inline constexpr int kNesting = 64;
inline constexpr int kNameBytes = 255;
/// What the hostlists of one file expand to: the names, and what is copied for each.
inline constexpr std::int64_t kHostlistBytes = std::int64_t{1} << 28;

}  // namespace podfit::limits
