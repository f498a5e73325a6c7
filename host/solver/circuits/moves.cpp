#include "solver/circuits/moves.hpp"

#include <algorithm>
#include <utility>

#include "core/sequences.hpp"
#include "timing/circuits/greedy.hpp"

namespace podfit::detail::solver {
namespace {

using timing::WiredSlot;
using timing::Wiring;

/// Changes one wiring by a few circuits.
class Rewirer {
 public:
  Rewirer(const timing::Fabric& fabric, Wiring& wiring, Random& random)
      : wiring_(wiring), random_(random), free_(fabric.ports()) {
    const std::vector<int> used = wiring.ports_used(fabric.pods());
    for (std::size_t pod = 0; pod < used.size(); ++pod) free_[pod] -= used[pod];
  }

  /// Adds a circuit. The Pods that lose one for it are joined, so a-c and b-d become a-b and c-d.
  void join(int pod, int other) {
    if (pod == other || !make_room(pod, other) || !make_room(other, pod)) return;
    add(pod, other, 1);
    std::vector<int> spare;
    for (int next = 0; next < std::ssize(free_); ++next) {
      if (free_[next] > 0) spare.push_back(next);
    }
    random_.shuffle(spare.data(), static_cast<int>(spare.size()));
    for (; spare.size() > 1; spare.resize(spare.size() - 2))
      add(spare.back(), spare[spare.size() - 2], 1);
  }

 private:
  void add(int pod, int other, int count) {
    wiring_.add(pod, other, count);
    free_[pod] -= count;
    free_[other] -= count;
  }

  bool make_room(int pod, int partner) {
    if (free_[pod] > 0) return true;
    std::vector<int> peers;
    for (const auto& [first, second, count] : wiring_.bundles()) {
      const int peer = first + second - pod;
      if ((first == pod || second == pod) && peer != partner)
        peers.insert(peers.end(), count > 1 ? 2 : 1, peer);
    }
    if (peers.empty()) return false;
    add(pod, peers[random_.below(static_cast<int>(peers.size()))], -1);
    return true;
  }

  Wiring& wiring_;
  Random& random_;
  std::vector<int> free_;
};

/// Slots by the times at which they start.
class Draft {
 public:
  Draft(const timing::Iteration& iteration, const timing::Fabric& fabric, const Trace& trace,
        const MoveLimits& limits, Random& random)
      : iteration_(iteration), fabric_(fabric), trace_(trace), limits_(limits), random_(random) {}

  void begin_with(const timing::CircuitSchedule& schedule) {
    from_ = &schedule;
    for (double start = 0; const WiredSlot& slot : schedule.slots()) {
      starts_.push_back(std::exchange(start, start + slot.seconds));
      wirings_.push_back(slot.wiring);
    }
  }

  void begin_anew() {
    starts_ = {0};
    const int cuts = random_.below(std::min(limits_.slots, kMostFirstSlots));
    for (int cut = 0; cut < cuts; ++cut) starts_.push_back(draw_turning_point());
    sort_unique(starts_);
    wirings_.resize(starts_.size());
    for (int slot = 0; slot < size(); ++slot) wire_anew(slot);
    const double slack = 1 + (kMostSlack * draw_share(random_));
    for (double& start : starts_) start *= slack;
  }

  void change() {
    const int choice = random_.below(size() > 1 ? 100 : 70);
    if (choice < 58) {
      rewire();
    } else if (choice < 63) {
      wire_anew(slot_at(draw_moment(trace_.draw(random_))));
    } else if (choice < 70) {
      split();
    } else if (choice < 74) {
      merge();
    } else if (choice < 80) {
      borrow();
    } else {
      shift();
    }
  }

  [[nodiscard]] std::optional<CircuitMove> finish() && {
    std::vector<WiredSlot> slots;
    for (int slot = 0; slot < size(); ++slot) {
      const double seconds =
          slot + 1 < size() ? starts_[slot + 1] - starts_[slot] : limits_.last_seconds;
      if (!slots.empty() && slots.back().wiring == wirings_[slot]) {
        slots.back().seconds += seconds;
      } else {
        slots.push_back({seconds, wirings_[slot]});
      }
    }
    slots.back().seconds = limits_.last_seconds;
    const auto is_brief = [&](const WiredSlot& slot) {
      return slot.seconds <= fabric_.reconfigure_seconds();
    };
    if (slots.size() > 1 && std::ranges::any_of(slots, is_brief)) return std::nullopt;
    if (from_ != nullptr && slots == from_->slots()) return std::nullopt;
    const auto count = static_cast<int>(slots.size());
    CircuitMove move{{fabric_, std::move(slots), from_}};
    if (!move.schedule.lit(count - 1).serves_all()) return with_safety_slot(move.schedule);
    if (rewired_ >= 0 && count == size()) move.strain = added_strain(move.schedule.lit(rewired_));
    return move;
  }

 private:
  static constexpr int kMostFirstSlots = 5;
  /// A trace of a packet switch runs ahead of any circuits.
  static constexpr double kMostSlack = 0.4;

  [[nodiscard]] int size() const { return static_cast<int>(starts_.size()); }
  [[nodiscard]] double end_of(int slot) const {
    return slot + 1 < size() ? starts_[slot + 1] : kNever;
  }
  [[nodiscard]] int slot_at(double time) const {
    return static_cast<int>(std::ranges::upper_bound(starts_, time) - starts_.begin()) - 1;
  }

  double draw_moment(const Trace::Sending& sending) {
    return sending.start + ((sending.end - sending.start) * draw_share(random_));
  }

  /// When a transfer ends, or in time for one that begins.
  double draw_turning_point() {
    const Trace::Sending& sending = trace_.draw(random_);
    const double early = fabric_.reconfigure_seconds() * random_.below(2);
    return random_.one_in(2) ? sending.end : std::max(sending.start - early, 0.0);
  }

  /// For the slot's bytes, with each kind weighted at random.
  void wire_anew(int slot) {
    std::vector<double> shares = trace_.shares_in(starts_[slot], end_of(slot));
    const auto weights = transformed(iteration_.kinds, [&](const auto&) {
      const double root = draw_share(random_) + 0.1;
      return root * root * root;
    });
    for (std::size_t entry = 0; entry < shares.size(); ++entry) {
      constexpr double kLeastShare = 1e-3;  // so that idle ports lie ready for other traffic
      shares[entry] = (shares[entry] + kLeastShare) * weights[iteration_.entries[entry].kind];
    }
    wirings_[slot] =
        (random_.one_in(4) ? timing::islands_for : timing::wiring_for)(fabric_, shares);
  }

  /// Gives a slow transfer a circuit on its busiest link, or between two of its Pods.
  void relieve(int entry, int slot, const timing::LitWiring& lit) {
    const std::vector<timing::PodFlow>& flows = fabric_.flows_of(entry);
    const timing::LitWiring::Strain& strain = lit.strains[entry];
    const auto draw_flow = [&] { return flows[random_.below(static_cast<int>(flows.size()))]; };
    timing::PodFlow flow = draw_flow();
    const int choice = random_.below(8);
    if (choice < 3 && strain.from >= 0) {
      flow = {strain.from, strain.to};
    } else if (choice == 7) {
      flow.to = random_.below(fabric_.pods());
    } else if (const timing::PodFlow other = draw_flow(); other.bytes > flow.bytes) {
      flow = other;
    }
    Rewirer(fabric_, wirings_[slot], random_).join(flow.from, flow.to);
  }

  void rewire() {
    const Trace::Sending& sending = trace_.draw(random_);
    rewired_ = slot_at(draw_moment(sending));
    do {
      relieve(sending.entry, rewired_, from_->lit(rewired_));
    } while (random_.one_in(4));
  }

  /// One side of the cut is wired anew, or a transfer gets a circuit on its own side.
  void split() {
    const Trace::Sending& sending = trace_.draw(random_);
    const bool is_at_end = random_.one_in(2);
    const double time = is_at_end ? sending.end : sending.start - fabric_.reconfigure_seconds();
    if (size() >= limits_.slots || time <= 0) return;
    const int slot = slot_at(time);
    starts_.insert(starts_.begin() + slot + 1, time);
    wirings_.insert(wirings_.begin() + slot + 1, Wiring(wirings_[slot]));
    if (random_.one_in(2)) {
      relieve(sending.entry, is_at_end ? slot : slot + 1, from_->lit(slot));
      return;
    }
    const int sides = random_.between(1, 3);
    if (sides != 2) wire_anew(slot);
    if (sides != 1) wire_anew(slot + 1);
  }

  void merge() {
    const int slot = random_.between(1, size() - 1);
    starts_.erase(starts_.begin() + slot);
    wirings_.erase(wirings_.begin() + slot - random_.below(2));
  }

  /// A circuit that stays lit needs no time to change over.
  void borrow() {
    const int first = random_.below(size() - 1);
    const int later = random_.below(2);
    const std::vector<Circuits>& bundles = wirings_[first + later].bundles();
    rewired_ = first + 1 - later;
    for (const int number : permutation(static_cast<int>(bundles.size()), random_)) {
      const auto [pod, other, count] = bundles[number];
      if (count <= wirings_[rewired_].count(pod, other)) continue;
      Rewirer(fabric_, wirings_[rewired_], random_).join(pod, other);
      return;
    }
  }

  /// Moves a boundary, alone or with all later ones.
  void shift() {
    int slot = random_.between(1, size() - 1);
    const double reach = draw_share(random_);
    double by = trace_.seconds() * 0.1 * reach * reach * reach * (random_.one_in(2) ? 1 : -1);
    if (random_.one_in(4)) {
      const double time = draw_turning_point();
      slot = std::clamp(slot_at(time) + random_.below(2), 1, size() - 1);
      by = time - starts_[slot];
    }
    const int last = random_.one_in(2) ? slot : size() - 1;
    for (; slot <= last; ++slot) starts_[slot] += by;
  }

  /// Ends a schedule with a slot that serves every transfer, after even a late iteration is over.
  [[nodiscard]] std::optional<CircuitMove> with_safety_slot(
      const timing::CircuitSchedule& schedule) const {
    constexpr double kLateEnough = 1.3;
    std::vector<WiredSlot> slots = schedule.slots();
    if (rewired_ >= 0 || std::ssize(slots) >= limits_.slots) return std::nullopt;
    slots.back().seconds = std::max((kLateEnough * trace_.seconds()) - starts_.back(),
                                    2 * fabric_.reconfigure_seconds());
    if (slots.back().seconds <= fabric_.reconfigure_seconds()) return std::nullopt;
    slots.push_back({limits_.last_seconds,
                     timing::wiring_for(fabric_, std::vector<double>(fabric_.entries(), 1))});
    CircuitMove move{{fabric_, std::move(slots), &schedule}};
    const auto last = static_cast<int>(move.schedule.slots().size()) - 1;
    return move.schedule.lit(last).serves_all() ? std::optional(std::move(move)) : std::nullopt;
  }

  [[nodiscard]] double added_strain(const timing::LitWiring& lit) const {
    const std::vector<double> shares = trace_.shares_in(starts_[rewired_], end_of(rewired_));
    const timing::LitWiring& before = from_->lit(rewired_);
    double old_strain = 0;
    double new_strain = 0;
    for (int entry = 0; entry < fabric_.entries(); ++entry) {
      if (!lit.serves(entry) || !before.serves(entry)) continue;
      old_strain += shares[entry] * before.strains[entry].norm;
      new_strain += shares[entry] * lit.strains[entry].norm;
    }
    return old_strain > 0 ? (new_strain - old_strain) / old_strain : 0;
  }

  const timing::Iteration& iteration_;
  const timing::Fabric& fabric_;
  const Trace& trace_;
  const MoveLimits& limits_;
  Random& random_;
  const timing::CircuitSchedule* from_ = nullptr;
  std::vector<double> starts_;
  std::vector<Wiring> wirings_;
  int rewired_ = -1;  ///< the slot that changed by a few circuits, if that is all
};

}  // namespace

std::optional<CircuitMove> draw_move(const timing::Iteration& iteration,
                                     const timing::CircuitSchedule& from, const Trace& trace,
                                     const MoveLimits& limits, Random& random) {
  if (trace.is_silent()) return std::nullopt;
  Draft draft(iteration, from.fabric(), trace, limits, random);
  draft.begin_with(from);
  draft.change();
  return std::move(draft).finish();
}

std::optional<CircuitMove> draw_schedule(const timing::Iteration& iteration,
                                         const timing::Fabric& fabric, const Trace& trace,
                                         const MoveLimits& limits, Random& random) {
  if (trace.is_silent()) return std::nullopt;
  Draft draft(iteration, fabric, trace, limits, random);
  draft.begin_anew();
  return std::move(draft).finish();
}

}  // namespace podfit::detail::solver
