#include "timing/circuits/schedule.hpp"

#include <algorithm>
#include <utility>

#include "core/sequences.hpp"

namespace podfit::detail::timing {

CircuitSchedule::CircuitSchedule(const Fabric& fabric, std::vector<WiredSlot> slots,
                                 const CircuitSchedule* earlier)
    : fabric_(&fabric), slots_(std::move(slots)) {
  const auto light = [&](const Wiring& wiring) {
    for (const CircuitSchedule* known : {earlier, static_cast<const CircuitSchedule*>(this)}) {
      if (known == nullptr) continue;
      const auto found = std::ranges::find(known->lit_, wiring, &LitWiring::wiring);
      if (found != known->lit_.end()) return *found;
    }
    return std::make_shared<const LitWiring>(fabric.light(wiring));
  };
  for (const WiredSlot& slot : slots_) lit_.push_back(light(slot.wiring));
  if (slots_.size() == 1) return;
  const Wiring* before = &slots_.back().wiring;
  Wiring always = *before;
  for (const WiredSlot& slot : slots_) {
    lit_.push_back(light(slot.wiring.shared_with(*before)));
    always = always.shared_with(slot.wiring);
    before = &slot.wiring;
  }
  lit_.push_back(light(always));
}

std::vector<CircuitSlot> CircuitSchedule::in_cluster() const {
  const std::vector<int>& pods = fabric_->cluster_pods();
  return transformed(slots_, [&](const WiredSlot& slot) {
    return CircuitSlot{
        slot.seconds, transformed(slot.wiring.bundles(), [&](const Circuits& bundle) {
          return Circuits{pods[bundle.first_pod], pods[bundle.second_pod], bundle.count};
        })};
  });
}

/// The iteration before may have ended in any slot, so this one opens with what all of them have.
void CircuitSchedule::add_epochs(std::vector<Epoch>& epochs) const {
  const std::size_t count = slots_.size();
  const double delay = fabric_->reconfigure_seconds();
  epochs.push_back({count == 1 ? kNever : delay, lit_.back()->table.view()});
  for (std::size_t slot = 0; count > 1 && slot < count; ++slot) {
    epochs.push_back({slots_[slot].seconds - delay, lit_[slot]->table.view()});
    epochs.push_back({delay, lit_[count + ((slot + 1) % count)]->table.view()});
  }
}

int RunList::add(const CircuitSchedule& schedule, double stretch, double cutoff) {
  TimedRun run = runs_.empty() ? TimedRun() : runs_.back();
  if (std::exchange(latest_, &schedule) != &schedule) {
    run.first_epoch = static_cast<int>(epochs_.size());
    schedule.add_epochs(epochs_);
    run.epochs = static_cast<int>(epochs_.size()) - run.first_epoch;
  }
  runs_.push_back({run.first_epoch, run.epochs, stretch, cutoff});
  return static_cast<int>(runs_.size()) - 1;
}

RunBatch RunList::batch() const {
  RunBatch batch{graph_, epochs_.data(), static_cast<int>(epochs_.size()), runs_.data(),
                 static_cast<int>(runs_.size())};
  for (const Epoch& epoch : epochs_)
    batch.most_links = std::max(batch.most_links, epoch.links.links);
  return batch;
}

}  // namespace podfit::detail::timing
