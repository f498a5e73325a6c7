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
  for (const auto& [number, demand] : entries_[entry].links) {
    LinkState& link = links_[number];
    link.demand += demand;
    if (link.demand <= kWholeLink) continue;
    is_stale_ = true;
    if (!std::exchange(link.is_listed, true)) crowded_.push_back(number);
  }
}

void Sharing::end(int entry) {
  --entries_[entry].running;
  for (const auto& [number, demand] : entries_[entry].links) {
    is_stale_ |= links_[number].demand > kWholeLink;
    links_[number].demand -= demand;
  }
}

bool Sharing::settle() {
  if (!std::exchange(is_stale_, false)) return false;
  for (const int entry : slowed_) {
    entries_[entry].speed = 1;
    entries_[entry].limit = entries_[entry].busiest;
  }
  slowed_.clear();
  std::erase_if(crowded_, [&](int number) {
    LinkState& link = links_[number];
    link.rising = link.demand;
    link.room = kWholeLink;
    link.is_listed = link.demand > kWholeLink;
    return !link.is_listed;
  });
  for (double reached = 0;;) {
    int fullest = -1;
    double speed = 1;
    for (const int number : crowded_) {
      const LinkState& link = links_[number];
      const auto rising = static_cast<double>(link.rising);
      if (link.rising == 0 || link.room >= speed * rising) continue;
      speed = link.room / rising;
      fullest = number;
    }
    if (fullest < 0 || speed >= 1) return true;
    reached = std::max(reached, speed);  // Only rounding could take it back.
    hold_back(fullest, reached);
  }
}

void Sharing::hold_back(int link, double speed) {
  for (const Use& user : links_[link].entries) {
    EntryState& entry = entries_[user.other];
    if (entry.running == 0 || entry.speed < 1) continue;
    entry.speed = speed;
    entry.limit = link;
    slowed_.push_back(user.other);
    for (const auto& [number, demand] : entry.links) {
      links_[number].rising -= entry.running * demand;
      links_[number].room -= speed * static_cast<double>(entry.running * demand);
    }
  }
}

}  // namespace podfit::detail::timing
