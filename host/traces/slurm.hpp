#pragma once

#include <optional>
#include <string_view>

// The notations of Slurm's accounting.
namespace podfit {

inline constexpr std::string_view kSacctCommand =
    "sacct --allusers --allocations --parsable2 --starttime 2025-01-01 --format "
    "JobID,Account,Submit,Start,End,Elapsed,Timelimit,NNodes,AllocTRES,State";

struct SlurmResources {
  double gpus = 0;
  double nodes = 0;
};

/// From a list of TRES, "gres/gpu=8,gres/gpu:a100=8,node=1", or of GRES, "gpu:a100:8". Unset if it
/// is neither.
[[nodiscard]] std::optional<SlurmResources> parse_slurm_resources(std::string_view list);

/// "8", or "2K" for 2,048.
[[nodiscard]] std::optional<double> parse_slurm_count(std::string_view text);

/// Whether `id` is a step such as "123.batch". "123.0" could be a spreadsheet's 123, so outside
/// sacct's own output it is a step only if `last_job` is "123".
[[nodiscard]] bool is_job_step(std::string_view id, std::string_view last_job, bool is_sacct);

}  // namespace podfit
