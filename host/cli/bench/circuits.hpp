#pragma once

#include <string>

#include "cli/bench/cases.hpp"
#include "podfit/call.hpp"
#include "report/json_text.hpp"

// The search for circuits beside its baselines. A row is an object of texts, numbers and nulls.
namespace podfit::detail::cli {

/// Throws Error unless the schedule is valid, has the time claimed, and is no slower than a
/// baseline.
[[nodiscard]] report::Json measure_circuits(Solver& solver, const BenchInputs& inputs,
                                            const CallOptions& options);

struct CircuitFindings {
  report::Json rows = report::Json::array();
  bool is_complete = false;
};

// These need at least one row.

[[nodiscard]] std::string circuit_rows_table(const CircuitFindings& found);
[[nodiscard]] std::string circuit_rows_csv(const CircuitFindings& found);
[[nodiscard]] std::string circuit_rows_json(const CircuitFindings& found);

}  // namespace podfit::detail::cli
