#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "formats/json.hpp"
#include "podfit/files.hpp"
#include "podfit/solver.hpp"
#include "podfit/timing.hpp"

// The parts of a request in JSON, as the C API and the service take them. None opens a file.
namespace podfit {

/// An object with any of `policy`, `effort`, `backend`, `seed`, `time_limit`, `rounds`, `starts`,
/// `rules`, `objective` and `hardware`, as docs/requests.md has them.
struct RequestOptions {
  SearchOptions search;
  bool is_for_time = false;
  Hardware hardware;
};

[[nodiscard]] RequestOptions read_request_options(const JsonValue& object);
/// The same, from an object that may have other keys too.
[[nodiscard]] RequestOptions read_search_keys(const JsonValue& object);

/// `keep` (a list of "kind" or "kind=tier"), `within`, `max_pods`, `pins` (nodes by rank), `nodes`.
[[nodiscard]] Rules read_rules(const JsonValue& object);

/// `devices_per_node`, `busy`, `exclude`, `pod_tier`, `tier_costs`, `labels`, `resource`,
/// `topology`.
[[nodiscard]] ClusterOptions read_cluster_options(const JsonValue& object);

/// A hostlist, or a list of exact names.
[[nodiscard]] std::vector<std::string> read_node_names(const JsonValue& value);

}  // namespace podfit
