#pragma once

#include <functional>

#include "controller/search.hpp"

namespace podfit::detail::controller {

/// Runs `work` in a child process with 2 GiB of its own, so that no annotation can hang, exhaust or
/// crash the controller. Past `limit` the verdict is `kTooCostly`. Throws Error if no process can
/// start, or once `is_wanted` is false.
[[nodiscard]] Verdict isolated(const std::function<Verdict()>& work, Seconds limit,
                               const std::function<bool()>& is_wanted);

}  // namespace podfit::detail::controller
