#include "replay/outages.hpp"

#include <algorithm>

#include "workloads/exponential.hpp"

namespace podfit {

Outages::Outages(const std::optional<NodeFailures>& failures, std::uint64_t seed,
                 Vacancies& vacancies)
    : failures_(failures), vacancies_(vacancies), random_(seed), is_down_(vacancies.free().size()) {
  if (!failures) return;
  next_failure_ = 0;
  draw_next();
}

void Outages::draw_next() {
  const Milliseconds pause =
      draw_exponential(failures_.value().mean_time_between, random_) / std::ssize(is_down_);
  next_failure_ += std::max<Milliseconds>(pause, 1);
}

std::optional<NodeId> Outages::take_failure() {
  const int number = random_.below(static_cast<int>(is_down_.size()));
  draw_next();
  const NodeId node = vacancies_.node_numbered(number);
  if (is_down_[number] || vacancies_.cluster().node(node).free == 0) return {};
  return node;
}

void Outages::take_down(Milliseconds now, NodeId node) {
  const Claim claim{node, vacancies_.cluster().node(node).free};
  vacancies_.take({&claim, 1});
  is_down_[vacancies_.number(node)] = true;
  current_.push_back({now + failures_.value().repair_time, claim});
}

void Outages::bring_back_first() {
  const Claim& claim = current_.front().claim;
  vacancies_.give_back({&claim, 1});
  is_down_[vacancies_.number(claim.node)] = false;
  current_.pop_front();
}

}  // namespace podfit
