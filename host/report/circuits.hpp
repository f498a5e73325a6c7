#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "podfit/circuits.hpp"
#include "report/json_text.hpp"
#include "report/results.hpp"

// Results on optical circuits, and their JSON.
namespace podfit::detail::report {

/// With no slots, it is only the evaluation.
struct Scheduled {
  Evaluated evaluated;  ///< with an estimate, in which the ports act as one packet switch's
  std::span<const CircuitSlot> slots;
  CircuitTimes times;
};

struct Designed {
  Scheduled scheduled;
  const CircuitRequest& request;
  const CircuitResult& result;
};

/// What communication adds to an `iteration` of the job that `estimate` is for.
[[nodiscard]] inline Nanoseconds exposed_in(Nanoseconds iteration, const TimeEstimate& estimate) {
  return std::max<Nanoseconds>(iteration - (estimate.iteration - estimate.communication), 0);
}

/// "search", or the baseline that was asked for.
[[nodiscard]] std::string_view policy_word(const CircuitRequest& request);

[[nodiscard]] Json describe(const Scheduled& scheduled);
[[nodiscard]] std::string to_json(const Scheduled& scheduled);
[[nodiscard]] std::string to_json(const Designed& designed);

}  // namespace podfit::detail::report
