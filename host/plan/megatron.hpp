#pragma once

#include <optional>
#include <string_view>

#include "podfit/model.hpp"

namespace podfit::detail::plan {

// The two rank orders that Megatron's command line can ask for.
inline constexpr std::string_view kPipelineLastOrder = "tp-cp-ep-dp-pp";
inline constexpr std::string_view kReplicasLastOrder = "tp-cp-ep-pp-dp";

/// Throws InputError for any other order.
void require_megatron_order(std::string_view order);

[[nodiscard]] inline bool has_megatron_schedule(const ModelJob& job) {
  return job.schedule == PipelineSchedule::kOneFOneB;
}

/// What the job lacks for `--overlap-moe-expert-parallel-comm`, in a Megatron that docs/plan.md
/// names.
[[nodiscard]] std::optional<std::string_view> need_of_expert_overlap(const ModelJob& job);

/// With the modules that the flags name and the estimate of memory assumes.
void set_recompute(ModelJob& job, Recompute recompute);

/// Throws InputError for a valid job that no flags of Megatron's can start, apart from its
/// schedule.
void require_megatron_flags(const ModelJob& job);

}  // namespace podfit::detail::plan
