#pragma once

#include <cstddef>
#include <cstdint>

#include "core/portable.hpp"

namespace podfit::detail::inline kernels {

/// A share of a link. Whole numbers, so that a transfer that ends leaves no trace.
using Demand = std::int64_t;
inline constexpr Demand kWholeLink = Demand{1} << 36;

/// In seconds. The time of a transfer that has no path, and of a run that was given up.
inline constexpr double kNever = 1e300;

/// What an entry of traffic asks of a link at speed 1, as either of them lists it.
struct LinkUse {
  int other = 0;
  Demand demand = 0;
};

struct EntryPace {
  double seconds = 0;  ///< of the whole entry, with the links to itself
  int link = -1;       ///< its busiest, unless it sends nothing
};

/// What each entry asks of each link.
struct LinkView {
  int entries = 0;
  int links = 0;
  const EntryPace* alone = nullptr;
  const int* first_use = nullptr;  ///< of each entry, then of each link, and then their end
  const LinkUse* uses = nullptr;

  struct Uses {
    const LinkUse* first;
    const LinkUse* last;
    [[nodiscard]] PODFIT_HD const LinkUse* begin() const { return first; }
    [[nodiscard]] PODFIT_HD const LinkUse* end() const { return last; }
  };
  [[nodiscard]] PODFIT_HD Uses links_of(int entry) const {
    return {uses + first_use[entry], uses + first_use[entry + 1]};
  }
  [[nodiscard]] PODFIT_HD Uses entries_on(int link) const { return links_of(entries + link); }
};

/// Hands out arrays from one block of memory, which is aligned for doubles.
class Carver {
 public:
  PODFIT_HD explicit Carver(std::byte* memory) : next_(memory) {}

  template <typename Value>
  PODFIT_HD static constexpr std::size_t bytes_for(std::size_t count) {
    return divide_up(count * sizeof(Value), sizeof(double)) * sizeof(double);
  }
  template <typename Value>
  PODFIT_HD Value* take(std::size_t count) {
    auto* piece = reinterpret_cast<Value*>(next_);
    next_ += bytes_for<Value>(count);
    return piece;
  }

 private:
  std::byte* next_;
};

/// The speeds of the transfers that are under way. One that has the links to itself has speed 1.
/// Together they raise their speeds equally, each until one of its links is full.
class Sharing {
 public:
  PODFIT_HD static constexpr std::size_t bytes_for(int entries, int links) {
    return Carver::bytes_for<EntryState>(entries) + Carver::bytes_for<int>(entries) +
           Carver::bytes_for<LinkState>(links) + Carver::bytes_for<int>(links);
  }

  PODFIT_HD Sharing(Carver& memory, int entries, int most_links)
      : entries_(memory.take<EntryState>(entries)),
        reached_entries_(memory.take<int>(entries)),
        links_(memory.take<LinkState>(most_links)),
        reached_links_(memory.take<int>(most_links)) {}

  /// Comes first, and forgets all transfers.
  PODFIT_HD void take_links(const LinkView& view) {
    view_ = view;
    for (int entry = 0; entry < view.entries; ++entry)
      entries_[entry] = {.limit = view.alone[entry].link};
    for (int link = 0; link < view.links; ++link) links_[link] = {};
    reached_ = 0;
  }

  /// Of a transfer of an entry that has a load.
  PODFIT_HD void start(int entry) {
    ++entries_[entry].running;
    for (const LinkUse& use : view_.links_of(entry)) {
      links_[use.other].demand += use.demand;
      reach(use.other);
    }
  }

  PODFIT_HD void end(int entry) {
    for (const LinkUse& use : view_.links_of(entry)) {
      reach(use.other);
      links_[use.other].demand -= use.demand;
    }
    if (--entries_[entry].running == 0) set_free(entry);
  }

  /// Brings the speeds up to date, and returns whether any may have changed.
  PODFIT_HD bool settle() {
    if (reached_ == 0) return false;
    reach_all_affected();
    for (double level = 0; reached_ > 0;) {
      double speed = 1;
      const int fullest = find_fullest(speed);
      if (fullest < 0 || speed >= 1) break;
      level = greater(level, speed);  // Only rounding could take it back.
      hold_back(fullest, level);
    }
    reached_ = 0;
    return true;
  }

  /// Of each of the entry's transfers.
  [[nodiscard]] PODFIT_HD double speed(int entry) const { return entries_[entry].speed; }
  /// The link that holds it to that speed.
  [[nodiscard]] PODFIT_HD int limit(int entry) const { return entries_[entry].limit; }

 private:
  struct EntryState {
    double speed = 1;
    int running = 0;
    int limit = 0;
    bool is_reached = false;
  };

  struct LinkState {
    Demand demand = 0;
    bool is_reached = false;
    // While the speeds rise.
    Demand rising = 0;
    double room = 0;
  };

  PODFIT_HD void set_free(int entry) {
    entries_[entry].speed = 1;
    entries_[entry].limit = view_.alone[entry].link;
  }

  /// Only a crowded link, which cannot give all its transfers speed 1, passes a change on.
  PODFIT_HD void reach(int number) {
    LinkState& link = links_[number];
    if (link.demand <= kWholeLink || link.is_reached) return;
    link.is_reached = true;
    reached_links_[reached_++] = number;
  }

  PODFIT_HD void reach_all_affected() {
    int entries = 0;
    for (int next = 0; next < reached_; ++next) {
      for (const LinkUse& user : view_.entries_on(reached_links_[next])) {
        EntryState& entry = entries_[user.other];
        if (entry.running == 0 || entry.is_reached) continue;
        entry.is_reached = true;
        reached_entries_[entries++] = user.other;
        set_free(user.other);
        for (const LinkUse& use : view_.links_of(user.other)) reach(use.other);
      }
    }
    while (entries > 0) entries_[reached_entries_[--entries]].is_reached = false;
    for (int next = 0; next < reached_; ++next) {
      LinkState& link = links_[reached_links_[next]];
      link = {.demand = link.demand, .rising = link.demand, .room = kWholeLink};
    }
  }

  /// The link that fills at the lowest `speed`. It drops those that hold nothing back any more.
  PODFIT_HD int find_fullest(double& speed) {
    int fullest = -1;
    int kept = 0;
    for (int next = 0; next < reached_; ++next) {
      const int number = reached_links_[next];
      const LinkState& link = links_[number];
      const auto rising = static_cast<double>(link.rising);
      if (link.rising == 0 || link.room >= rising) continue;
      reached_links_[kept++] = number;
      if (link.room >= speed * rising) continue;
      speed = link.room / rising;
      fullest = number;
    }
    reached_ = kept;
    return fullest;
  }

  PODFIT_HD void hold_back(int link, double speed) {
    for (const LinkUse& user : view_.entries_on(link)) {
      EntryState& entry = entries_[user.other];
      if (entry.running == 0 || entry.speed < 1) continue;
      entry.speed = speed;
      entry.limit = link;
      for (const LinkUse& use : view_.links_of(user.other)) {
        LinkState& shared = links_[use.other];
        if (shared.demand <= kWholeLink) continue;
        shared.rising -= entry.running * use.demand;
        shared.room -= speed * static_cast<double>(entry.running * use.demand);
      }
    }
  }

  LinkView view_;
  EntryState* entries_;
  int* reached_entries_;
  LinkState* links_;
  int* reached_links_;  ///< by changes since `settle`
  int reached_ = 0;
};

}  // namespace podfit::detail::inline kernels
