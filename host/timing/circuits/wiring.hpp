#pragma once

#include <vector>

#include "podfit/circuits.hpp"

namespace podfit::detail::timing {

/// The circuits that are lit at one time.
class Wiring {
 public:
  /// Ascending, each with its lower Pod first.
  [[nodiscard]] const std::vector<Circuits>& bundles() const { return bundles_; }
  [[nodiscard]] int count(int pod, int other) const;
  [[nodiscard]] std::vector<int> ports_used(int pods) const;

  /// `count` may be negative.
  void add(int pod, int other, int count = 1);
  /// The circuits that both have.
  [[nodiscard]] Wiring shared_with(const Wiring& other) const;

  bool operator==(const Wiring&) const = default;

 private:
  std::vector<Circuits> bundles_;
};

}  // namespace podfit::detail::timing
