#pragma once

#include "capi/handles.hpp"

namespace podfit::capi {

/// Reads the files and replays the trace. `search` stands in for that of the inputs.
[[nodiscard]] ReplayReport run_replay(Solver& solver, const ReplayInputs& inputs,
                                      const SearchOptions& search);

}  // namespace podfit::capi
