#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "model/partition.hpp"
#include "podfit/model.hpp"
#include "podfit/types.hpp"

namespace podfit::detail::model {

/// Who sends to whom in a group.
enum class Route : std::uint8_t {
  kAllToAll,
  kRing,
  kReverseRing,
  kPipeline,      ///< neighbouring stages, each way
  kPipelineEnds,  ///< the first and the last stage, each way
  kMirror,        ///< stages s and pp - 1 - s, each way
};

/// When an exchange's bytes are sent, in proportion.
struct Moments {
  double before = 0;  ///< once, ahead of a chunk's first pass
  double forward = 0;
  double backward = 0;
  double after = 0;  ///< once, when a chunk's gradients are whole

  [[nodiscard]] double sum() const { return before + forward + backward + after; }
  [[nodiscard]] Moments operator+(const Moments& other) const {
    return {before + other.before, forward + other.forward, backward + other.backward,
            after + other.after};
  }
  [[nodiscard]] Moments operator*(double factor) const {
    return {before * factor, forward * factor, backward * factor, after * factor};
  }
};

/// The kinds of traffic, in the order of reports.
inline constexpr std::array<std::string_view, 8> kKinds = {"tp", "cp", "etp", "ep",
                                                           "pp", "dp", "edp", "embedding"};

/// One flow of data within every group of a partition.
struct Exchange {
  std::string_view kind;
  Route route = Route::kRing;
  Partition groups;
  /// From one member to one peer, by stage. Both ends of a pipeline's pair have the same.
  std::vector<Bytes> bytes;
  Moments moments;
  /// The collectives that carry those bytes, by stage. An all-reduce counts as two.
  std::vector<double> calls;

  /// How many ranks a member in `stage` sends to.
  [[nodiscard]] int peers(int stage) const;
  /// Of its groups, once a reverse ring is turned round and a pipeline is cut to its pairs.
  [[nodiscard]] Pattern pattern() const;
};

/// HybridEP does not start if NVLink domains hold unequal parts of a group.
[[nodiscard]] inline bool stays_in_pod(const ModelJob& job, std::string_view kind) {
  return job.dispatcher == Dispatcher::kHybridEp && kind == "ep";
}

/// How the job's exchanges of this kind and pattern sum gradients.
[[nodiscard]] inline Reduction reduction_of(const ModelJob& job, std::string_view kind,
                                            Pattern pattern) {
  if (pattern != Pattern::kRing || (kind != "dp" && kind != "edp")) return Reduction::kNone;
  return job.zero == 0 ? Reduction::kAllReduce : Reduction::kSharded;
}

/// All that the job sends, by kind in the order of reports. Checks the job and its total bytes.
[[nodiscard]] std::vector<Exchange> list_exchanges(const ModelJob& job, int ranks_per_node);

/// Throws InputError unless the job, with its dispatcher as released, runs on its own nodes.
void require_runnable(const ModelJob& job);

}  // namespace podfit::detail::model
