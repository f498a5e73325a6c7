#include "timing/links/sharing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace podfit::detail::timing {
namespace {

constexpr std::int64_t kWholeLink = std::int64_t{1} << 36;

}  // namespace

Sharing::Sharing(const LinkLoads& loads)
    : entries_(loads.alone.size()), links_(loads.links.size()) {
  // The uses by entry come first, and then the same by link.
  std::vector<std::size_t> next(entries_.size() + 1);
  for (const LoadedLink& link : loads.links) {
    for (const LoadedLink::Load& load : link.loads) ++next[load.entry + 1];
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::size_t by_link = next.back();
  uses_.resize(2 * by_link);
  for (std::size_t entry = 0; entry < entries_.size(); ++entry) {
    const int busiest = loads.alone[entry].link;
    entries_[entry] = {
        .links = std::span(uses_).subspan(next[entry], next[entry + 1] - next[entry]),
        .busiest = busiest,
        .limit = busiest};
  }
  for (int link = 0; link < std::ssize(links_); ++link) {
    links_[link].entries = std::span(uses_).subspan(by_link, loads.links[link].loads.size());
    for (const auto& [entry, seconds] : loads.links[link].loads) {
      const auto demand =
          static_cast<Demand>(std::ceil(seconds / loads.alone[entry].seconds * kWholeLink));
      uses_[next[entry]++] = {link, demand};
      uses_[by_link++] = {entry, demand};
    }
  }
}

void Sharing::start(int entry) {
  ++entries_[entry].running;
  for (const auto& [link, demand] : entries_[entry].links) {
    links_[link].demand += demand;
    reach(link);
  }
}

void Sharing::end(int entry) {
  for (const auto& [link, demand] : entries_[entry].links) {
    reach(link);
    links_[link].demand -= demand;
  }
  if (--entries_[entry].running == 0) entries_[entry].free();
}

void Sharing::reach(int link) {
  if (links_[link].demand > kWholeLink && !std::exchange(links_[link].is_reached, true)) {
    reached_links_.push_back(link);
  }
}

void Sharing::reach_all_affected() {
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile
  for (std::size_t next = 0; next < reached_links_.size(); ++next) {
    for (const Use& user : links_[reached_links_[next]].entries) {
      EntryState& entry = entries_[user.other];
      if (entry.running == 0 || std::exchange(entry.is_reached, true)) continue;
      reached_entries_.push_back(user.other);
      entry.free();
      for (const Use& use : entry.links) reach(use.other);
    }
  }
  for (const int entry : reached_entries_) entries_[entry].is_reached = false;
  reached_entries_.clear();
  for (const int number : reached_links_) {
    LinkState& link = links_[number];
    link.is_reached = false;
    link.rising = link.demand;
    link.room = kWholeLink;
  }
}

bool Sharing::settle() {
  if (reached_links_.empty()) return false;
  reach_all_affected();
  for (double level = 0; !reached_links_.empty();) {
    int fullest = -1;
    double speed = 1;
    std::erase_if(reached_links_, [&](int number) {
      const LinkState& link = links_[number];
      const auto rising = static_cast<double>(link.rising);
      if (link.rising == 0 || link.room >= rising) return true;  // It holds nothing back any more.
      if (link.room < speed * rising) {
        speed = link.room / rising;
        fullest = number;
      }
      return false;
    });
    if (fullest < 0 || speed >= 1) break;
    level = std::max(level, speed);  // Only rounding could take it back.
    hold_back(fullest, level);
  }
  reached_links_.clear();
  return true;
}

void Sharing::hold_back(int link, double speed) {
  for (const Use& user : links_[link].entries) {
    EntryState& entry = entries_[user.other];
    if (entry.running == 0 || entry.speed < 1) continue;
    entry.speed = speed;
    entry.limit = link;
    for (const auto& [number, demand] : entry.links) {
      if (links_[number].demand <= kWholeLink) continue;
      links_[number].rising -= entry.running * demand;
      links_[number].room -= speed * static_cast<double>(entry.running * demand);
    }
  }
}

}  // namespace podfit::detail::timing
