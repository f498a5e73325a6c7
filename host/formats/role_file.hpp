#pragma once

#include <functional>

#include "formats/json.hpp"
#include "podfit/roles.hpp"

namespace podfit::detail::formats {

using ReplicaJob = decltype(Role::job);

/// The `roles` and `links` of a job file. Nothing is expanded.
[[nodiscard]] RoleJob read_roles(const JsonValue& root,
                                 const std::function<ReplicaJob(const JsonValue&)>& read_replica);

}  // namespace podfit::detail::formats
