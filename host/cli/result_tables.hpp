#pragma once

#include <string>

#include "podfit/files.hpp"
#include "report/circuits.hpp"
#include "report/results.hpp"

// Results for people.
namespace podfit::detail::cli {

[[nodiscard]] std::string to_table(const report::Evaluated& evaluated);
[[nodiscard]] std::string to_table(const report::Placed& placed);
[[nodiscard]] std::string to_table(const report::JointlyPlaced& placed);
[[nodiscard]] std::string to_table(const report::Solved& solved);
[[nodiscard]] std::string to_table(const report::Repaired& repaired);
[[nodiscard]] std::string to_table(const report::Scheduled& scheduled);
[[nodiscard]] std::string to_table(const report::Designed& designed);

/// The added cost and the moves, with which the table ends.
[[nodiscard]] std::string moves_text(const report::Repaired& repaired);

// The lines that several tables share.

[[nodiscard]] std::string job_line(const JobSpec& spec);
[[nodiscard]] std::string assumed_lines(const JobSpec& spec);

/// Lines for standard error, about a layout that is allowed but may not be what was meant.
[[nodiscard]] std::string layout_warnings(const JobSpec& spec);

[[nodiscard]] std::string hardware_line(const Hardware& hardware, bool is_optical = false);

/// A table of the kinds, and lines for the iteration, the busiest uplink and the hardware.
[[nodiscard]] std::string estimate_text(const Cluster& cluster, const report::Estimated& estimated);

/// A table of the slots, and lines for their times.
[[nodiscard]] std::string schedule_text(const report::Scheduled& scheduled);
[[nodiscard]] std::string baselines_line(const CircuitResult& result);

}  // namespace podfit::detail::cli
