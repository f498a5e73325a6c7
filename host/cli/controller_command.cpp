#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "cli/call_flags.hpp"
#include "cli/command.hpp"
#include "cli/inputs.hpp"
#include "cli/interrupt.hpp"
#include "controller/controller.hpp"

namespace podfit::detail::cli {
namespace {

requests::OptionRows controller_rows(controller::ControllerOptions& options) {
  const auto time = [](std::string_view key, double& seconds, double least, std::string_view help) {
    const auto read = [least, &seconds](const requests::Field& field) {
      constexpr double kMost = 1e9;
      seconds = field.number();
      if (seconds < least || seconds > kMost)
        field.fail(fmt::format("must be from {} to {} seconds", least, kMost));
    };
    return requests::OptionRow{key, "SECONDS", {.read = read}, with_default(help, seconds)};
  };
  return {
      time("backfill_time", options.planner.backfill_seconds, 0,
           "Others may pass a waiting Job for so long"),
      time("bind_time", options.planner.bind_seconds, 1,
           "Delete a released pod that stays unbound for so long"),
      time("search_time", options.search.seconds, 0.1, "The longest search that a Job may ask for"),
      {"leader_time", "SECONDS", requests::integer_value(options.leader_seconds, 1, 86400),
       with_default("The duration of the Lease", options.leader_seconds)},
      {"leader_namespace", "NAME", requests::text_value(options.leader_namespace),
       with_default("The namespace of the Lease", options.leader_namespace)}};
}

void run_controller_command(const Arguments& arguments, const Console& console) {
  controller::ControllerOptions options{
      .search = {read_call_flags(arguments), read_threads(arguments)}};
  read_flags(arguments, controller_rows(options));
  read_flags(arguments, requests::cluster_rows(options.planner.cluster));
  if (options.leader_namespace.empty()) throw InputError("--leader-namespace is empty");
  options.search.seconds =
      std::max(options.search.seconds, options.search.defaults.search.time_limit.value_or(0));
  const controller::Credentials credentials =
      controller::find_credentials(arguments.text("kubeconfig"));
  controller::Log log([&](const std::string& line) {
    console.err << "podfit: " + line + "\n" << std::flush;
  });
  const InterruptGuard guard;
  controller::run_controller(credentials, options, InterruptGuard::flag(), log);
}

}  // namespace

Command controller_command() {
  controller::ControllerOptions usual;
  return {.name = "controller",
          .summary = "Place and release the gated Jobs of a Kubernetes cluster",
          .usage = "[--kubeconfig FILE] [OPTION...]",
          .examples = R"(  podfit controller --kubeconfig kubeconfig.yaml
)",
          .groups = {flags_of("Controller", controller_rows(usual))
                         .with({{"kubeconfig", "FILE",
                                 "The cluster and the credentials (default: $KUBECONFIG, or else "
                                 "the pod's service account)"}}),
                     cluster_options().without({"cluster", "state", "devices-per-node", "topology",
                                                "partition", "tolerate"}),
                     search_options()},
          .run = run_controller_command};
}

}  // namespace podfit::detail::cli
