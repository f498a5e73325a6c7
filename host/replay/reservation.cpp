#include "replay/reservation.hpp"

#include <algorithm>

namespace podfit {

Reservation::Reservation(const Ticket& head, Milliseconds earliest, const Vacancies& vacancies,
                         const Runs& runs, const Outages& outages, Placer& placer)
    : head_(head), time_(earliest), vacancies_(vacancies), placer_(placer) {
  for (const Vacancies::FabricIndex& fabric : vacancies.fabrics())
    fabrics_.push_back(fabric.supply);

  auto run = runs.dues().begin();
  auto outage = outages.current().begin();
  const auto next_due = [&] { return run == runs.dues().end() ? kNever : run->first; };
  const auto next_return = [&] { return outage == outages.current().end() ? kNever : outage->end; };
  const bool can_use_gaps = head.devices % vacancies.task_size() != 0;
  for (bool has_gained = true;; has_gained = can_use_gaps) {
    for (; next_due() <= time_; ++run) has_gained |= add(runs[run->second].claims, 1);
    for (; next_return() <= time_; ++outage) has_gained |= add({&outage->claim, 1}, 1);
    const Milliseconds next = std::min(next_due(), next_return());
    if (next == kNever || (has_gained && has_room() && is_accepted())) return;
    time_ = next;
  }
}

bool Reservation::might_spare(int devices) const {
  const int task_size = vacancies_.task_size();
  return fabrics_.size() > 1 ||
         fabrics_.front().slots() - devices / task_size >= head_.devices / task_size;
}

bool Reservation::try_to_spare(std::span<const Claim> claims) {
  const bool matters = add(claims, -1) || head_.devices % vacancies_.task_size() != 0;
  if (!matters || (has_room() && is_accepted())) return true;
  add(claims, 1);
  return false;
}

void Reservation::lend(std::span<const Claim> claims) {
  add(claims, 0);
}

bool Reservation::add(std::span<const Claim> claims, int sign) {
  bool changes_slots = false;
  for (const auto& [node, devices] : claims) {
    const int number = vacancies_.number(node);
    int& free = free_then_.try_emplace(number, vacancies_.free()[number]).first->second;
    Supply& supply = fabrics_[vacancies_.fabric_of(node.pod)];
    const int slots = supply.slots();
    supply.update(free, free + sign * devices);
    free += sign * devices;
    changes_slots |= supply.slots() != slots;
  }
  return changes_slots;
}

bool Reservation::has_room() const {
  return std::ranges::any_of(
      fabrics_, [&](const Supply& supply) { return supply.largest_job() >= head_.devices; });
}

bool Reservation::is_accepted() const {
  if (!placer_.may_refuse()) return true;
  std::vector<int> free(vacancies_.free().begin(), vacancies_.free().end());
  for (const auto& [node, devices] : free_then_) free[node] = devices;
  return placer_.would_accept(head_.workload, free);
}

}  // namespace podfit
