#pragma once

#include <vector>

#include "kernels/sharing.hpp"
#include "timing/links/link_loads.hpp"

namespace podfit::detail::timing {

/// Loads in the form that a simulation reads.
class LinkTable {
 public:
  explicit LinkTable(const LinkLoads& loads);

  /// The entry's transfers then wait.
  void cut_off(int entry) { alone_[entry].seconds = kNever; }

  [[nodiscard]] LinkView view() const {
    const auto entries = static_cast<int>(alone_.size());
    return {entries, static_cast<int>(first_use_.size()) - 1 - entries, alone_.data(),
            first_use_.data(), uses_.data()};
  }

 private:
  std::vector<EntryPace> alone_;
  std::vector<int> first_use_;
  std::vector<LinkUse> uses_;
};

}  // namespace podfit::detail::timing
