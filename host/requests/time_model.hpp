#pragma once

#include <optional>

#include "podfit/call.hpp"

namespace podfit::detail::requests {

/// What the options assume, for a job that is derived from `model` or else stated.
[[nodiscard]] TimeModel time_model(const CallOptions& options, std::optional<ModelJob> model);
[[nodiscard]] TimeModel time_model(const CallOptions& options, const SettledJob& settled);

/// So that output does not pass off other figures as those of the preset that it names.
void mark_if_changed(Accelerator& accelerator);

/// A device's own network may take each Pod for an NVL72 rack. Throws InputError for a larger Pod.
void check_assumed_hardware(const CallOptions& options, const Cluster& cluster);

/// Throws InputError if the overlaps name a kind that none of the call's jobs has.
void check_overlap(const Call& call);

}  // namespace podfit::detail::requests
