#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "timing/links/link_loads.hpp"

namespace podfit::detail::timing {

/// The speeds of the transfers that are under way. One that has the links to itself has speed 1.
/// Together they raise their speeds equally, each until one of its links is full.
class Sharing {
 public:
  explicit Sharing(const LinkLoads& loads);
  Sharing(Sharing&&) = default;  // A copy would point into the original.

  // Of a transfer of an entry that has a load.
  void start(int entry);
  void end(int entry);

  /// Brings the speeds up to date, and returns whether any may have changed.
  bool settle();

  /// Of each of the entry's transfers.
  [[nodiscard]] double speed(int entry) const { return entries_[entry].speed; }
  /// The link that holds it to that speed.
  [[nodiscard]] int limit(int entry) const { return entries_[entry].limit; }

 private:
  /// A share of a link. Whole numbers, so that a transfer that ends leaves no trace.
  using Demand = std::int64_t;

  /// What one side asks of the other at speed 1.
  struct Use {
    int other = 0;
    Demand demand = 0;
  };

  struct EntryState {
    std::span<const Use> links;
    int running = 0;
    int busiest = 0;
    int limit = 0;
    double speed = 1;
    bool is_reached = false;

    void free() {
      speed = 1;
      limit = busiest;
    }
  };

  struct LinkState {
    std::span<const Use> entries;
    Demand demand = 0;
    bool is_reached = false;  ///< in `reached_links_`
    // While the speeds rise.
    Demand rising = 0;
    double room = 0;
  };

  void reach(int link);
  void reach_all_affected();
  void hold_back(int link, double speed);

  std::vector<Use> uses_;
  std::vector<EntryState> entries_;
  std::vector<LinkState> links_;
  // Only a crowded link, which cannot give all its transfers speed 1, passes a change on. These
  // are the ones that changes have reached since `settle`, and their running entries.
  std::vector<int> reached_links_;
  std::vector<int> reached_entries_;
};

}  // namespace podfit::detail::timing
