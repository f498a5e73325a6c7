#pragma once

#include <cstdint>

#include "podfit/timing.hpp"
#include "timing/graph/iteration.hpp"

namespace podfit::detail::timing {

enum class Length : std::uint8_t { kWhole, kShortened };

/// Gives `iteration` the entries and steps of `model.schedule.model`, and any kinds that it lacks.
/// Throws InputError for a job that is not valid, or has too many passes to list.
void add_model(Iteration& iteration, int ranks_per_node, const TimeModel& model, Length length);

/// The same without the steps, which take far longer.
void add_entries(Iteration& iteration, int ranks_per_node, const TimeModel& model);

}  // namespace podfit::detail::timing
