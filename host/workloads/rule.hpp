#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "podfit/model.hpp"
#include "workloads/stated_keys.hpp"

namespace podfit::detail::workloads {

/// The model of the smallest jobs, for which every preset is too large. Any letter case serves.
[[nodiscard]] std::optional<Model> find_small_model(std::string_view name);

/// What a job of this size may train, in layouts that keep to `stated`: the stated model, or else
/// one to three of the rule's. Throws InputError if `stated` does not suit the size.
[[nodiscard]] std::vector<ModelJob> jobs_by_rule(const StatedKeys& stated, int devices,
                                                 int devices_per_node);

}  // namespace podfit::detail::workloads
