#include "solver/time/goals.hpp"

#include <algorithm>

#include "core/saturating.hpp"

namespace podfit::detail::solver {
namespace {

/// Twice the bytes must save this share of an iteration, since other tenants need the uplinks too.
constexpr Nanoseconds kPercentForDoubling = 2;
/// That toll, as in `Sweep::price`.
constexpr int kTollPrice = 20;
constexpr int kMostPrice = 1 << 13;

/// `time`, and a toll for each doubling from `least` to `cost`, in proportion for a part of one.
Nanoseconds with_toll(Nanoseconds time, Cost cost, Cost least) {
  for (Cost base = std::max<Cost>(least, 1); base < cost; base *= 2) {
    const Nanoseconds toll = times_ratio(time, kPercentForDoubling, 100 - kPercentForDoubling) + 1;
    time = saturating_add(time, times_ratio(toll, std::min(cost - base, base), base));
  }
  return time;
}

/// By 1%. The model spreads bytes evenly over an uplink, and real routes may undo any less.
bool is_clearly_quicker(Nanoseconds time, Nanoseconds other) {
  return time < other - (other / 100);
}

}  // namespace

TimeGoal::Merit CheapestWithin::merit_of(const TimedPlacement& found) const {
  return {std::max(found.time(), limit_), found.cost};
}

/// So a walk swings about the limit.
int CheapestWithin::price_after(const TimedPlacement& found, int price) const {
  return std::clamp(found.time() <= limit_ ? 3 * price : price / 3, 1, kMostPrice);
}

void CheapestWithin::offer(const TimedPlacement& found) {
  if (found.time() <= limit_ && found.cost >= fewest_ && found.cost < best_.cost) best_ = found;
}

TimeGoal::Merit WorthItsBytes::merit_of(const TimedPlacement& found) const {
  return {with_toll(found.time(), found.cost, fewest_), found.cost};
}

int WorthItsBytes::price_after(const TimedPlacement& /*found*/, int /*price*/) const {
  return kTollPrice;
}

void WorthItsBytes::offer(const TimedPlacement& found) {
  const auto covers = [](const TimedPlacement& one, const TimedPlacement& other) {
    return one.cost <= other.cost && one.time() <= other.time();
  };
  if (found.time() > front_.front().time()) return;
  if (std::ranges::any_of(front_, [&](const auto& kept) { return covers(kept, found); })) return;
  std::erase_if(front_, [&](const auto& kept) { return covers(found, kept); });
  front_.insert(std::ranges::lower_bound(front_, found.cost, {}, &TimedPlacement::cost), found);
}

bool WorthItsBytes::is_reached() const {
  return !is_clearly_quicker(least_, best().time());
}

const TimedPlacement& WorthItsBytes::best() const {
  const TimedPlacement* chosen = &front_.front();
  for (const TimedPlacement& dearer : front_) {
    if (is_clearly_quicker(dearer.time(), chosen->time()) && merit_of(dearer) < merit_of(*chosen))
      chosen = &dearer;
  }
  return *chosen;
}

}  // namespace podfit::detail::solver
