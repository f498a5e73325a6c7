#pragma once

#include <atomic>
#include <string>

#include "controller/kubeconfig.hpp"
#include "controller/log.hpp"
#include "controller/planner.hpp"

namespace podfit::detail::controller {

struct ControllerOptions {
  PlannerOptions planner;
  SearchSettings search;
  int leader_seconds = 15;
  std::string leader_namespace = "kube-system";
};

/// Serves Jobs until `stop` is true, and outlasts any failure of the API server. A gang whose
/// release has begun is finished first. Throws InputError at the start for a bad configuration.
void run_controller(const Credentials& credentials, const ControllerOptions& options,
                    const std::atomic<bool>& stop, Log& log);

}  // namespace podfit::detail::controller
