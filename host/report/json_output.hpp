#pragma once

#include "report/json_text.hpp"
#include "report/results.hpp"

namespace podfit::detail::report {

/// What `evaluate` prints, for a command that adds keys of its own.
[[nodiscard]] Json describe(const Evaluated& evaluated);

/// The keys that say how a search went.
void add_search(Json& object, const SearchOptions& options, const SearchReport& report);

}  // namespace podfit::detail::report
