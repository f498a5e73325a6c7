#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "replay/outages.hpp"
#include "replay/placer.hpp"
#include "replay/runs.hpp"
#include "replay/supply.hpp"

namespace podfit {

/// EASY backfill's promise to the head of the queue: the time by which it will fit, going by the
/// estimates, and what each node will have free then.
class Reservation {
 public:
  /// Not before `earliest`. It takes time for the jobs that must end first. `vacancies` and
  /// `placer` must outlive it.
  Reservation(const Ticket& head, Milliseconds earliest, const Vacancies& vacancies,
              const Runs& runs, const Outages& outages, Placer& placer);

  [[nodiscard]] Milliseconds time() const { return time_; }

  /// False only if `try_to_spare` is bound to fail for a job of this size. It costs next to
  /// nothing.
  [[nodiscard]] bool might_spare(int devices) const;

  /// For a job that is about to start and will still run at `time()`: gives up its claims, if the
  /// head fits without them.
  [[nodiscard]] bool try_to_spare(std::span<const Claim> claims);

  /// A job is about to start that will have ended by `time()`.
  void lend(std::span<const Claim> claims);

 private:
  /// Returns whether any node's number of slots changed.
  bool add(std::span<const Claim> claims, int sign);
  [[nodiscard]] bool has_room() const;
  [[nodiscard]] bool is_accepted() const;

  Ticket head_;
  Milliseconds time_;
  const Vacancies& vacancies_;
  Placer& placer_;
  std::vector<Supply> fabrics_;
  /// Devices at `time()`, by node, for those that may differ from now.
  std::unordered_map<int, int> free_then_;
};

}  // namespace podfit
