#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "podfit/call.hpp"
#include "submit/batch_script.hpp"
#include "submit/cargo.hpp"
#include "submit/chooser.hpp"
#include "submit/shepherd.hpp"

namespace podfit::detail::submit {

struct Submission {
  JobSpec job;
  CallOptions options;  ///< whose `cancel` also ends a command that changes nothing
  ClusterOptions cluster;
  BatchScript script;
  Ordering ordering;  ///< but for its cargo
  Patience patience;
};

/// A job of the real Slurm, through its commands.
class SlurmJob final : public QueuedJob {
 public:
  /// Reads the cluster and settles what to ask for, but queues nothing. Throws InputError,
  /// NoFitError if the job can never fit, or SlurmError.
  SlurmJob(Solver& solver, Submission submission);

  /// Returns what sbatch has to say. Throws InputError if it refuses, or SlurmError.
  [[nodiscard]] std::string submit();

  [[nodiscard]] const Patience& patience() const { return submission_.patience; }
  [[nodiscard]] const Words& warnings() const { return warnings_; }
  [[nodiscard]] std::optional<int> segment() const { return shape_.segment; }
  /// As the wrapper orders them.
  [[nodiscard]] Order order(const NodeSet& allocation) const;

  [[nodiscard]] std::string id() const override { return id_; }
  [[nodiscard]] JobStatus status() override;
  [[nodiscard]] std::optional<NodeSet> choose() override;
  [[nodiscard]] bool has_room_on(const NodeSet& nodes) override;
  [[nodiscard]] bool begin_in(double seconds) override;
  void pin(const NodeSet& nodes, bool forbids_requeue) override;
  void unpin() override;
  void forbid_requeue() override;
  void cancel_if_pending() override;

 private:
  [[nodiscard]] const std::atomic<bool>* cancel() const {
    return submission_.options.search.cancel;
  }
  [[nodiscard]] Finished try_sbatch(Words added) const;
  [[nodiscard]] Finished update(const Words& settings) const;
  void read_site();
  void look();

  Solver& solver_;
  Submission submission_;
  Site site_;
  Finished trial_;
  SbatchOptions asked_;
  std::optional<Snapshot> snapshot_;
  std::optional<Chooser> chooser_;
  Shape shape_;
  Words warnings_;

  std::string id_;
  std::string partitions_;
  bool may_requeue_ = false;
  bool owes_requeue_ = false;  // a pin has taken it away
};

}  // namespace podfit::detail::submit
