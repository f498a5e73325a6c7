#include "cli/placement_output.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <system_error>

#include "cli/inputs.hpp"
#include "core/sequences.hpp"
#include "core/text.hpp"
#include "formats/text_file.hpp"
#include "podfit/error.hpp"
#include "podfit/limits.hpp"

namespace podfit::detail::cli {
namespace {

constexpr Choice<std::optional<LaunchForm>> kPlacementFormats[] = {
    {"table", std::nullopt},
    {"json", std::nullopt},
    {"slurm", LaunchForm::kSlurm},
    {"nodelist", LaunchForm::kNodeList},
    {"hostfile", LaunchForm::kHostFile},
    {"torchrun", LaunchForm::kTorchrun},
    {"openmpi", LaunchForm::kOpenMpi},
    {"deepspeed", LaunchForm::kDeepSpeed},
    {"deepspeed-hostfile", LaunchForm::kDeepSpeedHostFile},
    {"kubernetes", LaunchForm::kKubernetes},
    {"ranktable", LaunchForm::kRankTable},
    {"csv", LaunchForm::kCsv}};

constexpr int kMostCpusPerRank = 4096;
constexpr std::int64_t kMostTemplateBytes = 1 << 20;  // about what Kubernetes stores of one object

LaunchOptions launch_options(const Arguments& arguments) {
  LaunchOptions options;
  options.image = arguments.text("image").value_or("");
  options.command = arguments.text("command").value_or("");
  options.job_name = arguments.text("job-name").value_or(options.job_name);
  options.resource = arguments.text("resource").value_or("");
  options.cpus_per_rank = arguments.count("cpus-per-rank", 1, kMostCpusPerRank);
  options.memory_per_rank = arguments.text("memory-per-rank").value_or("");
  if (const std::optional<std::string> file = arguments.text("pod-template")) {
    options.pod_template = PodTemplateText{*file, formats::read_text(*file, kMostTemplateBytes)};
  }
  return options;
}

/// Whoever may read the file may run it. Where that cannot be set, `sh FILE` still works.
void make_executable(const std::filesystem::path& file) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(file, ignored);
  if (!fs::is_regular_file(status)) return;
  const auto readers = static_cast<unsigned>(status.permissions()) & 0444U;
  fs::permissions(file, static_cast<fs::perms>(readers >> 2U), fs::perm_options::add, ignored);
}

}  // namespace

OptionGroup placement_output_options() {
  constexpr std::string_view kFormatHelp =
      "table (default) or json; a script for slurm, torchrun, openmpi or deepspeed; or nodelist, "
      "hostfile, deepspeed-hostfile, kubernetes, ranktable or csv";
  return output_options()
      .reworded("format", std::string(kFormatHelp))
      .with(
          {{"role", "NAME", "For a job with roles: the one to launch"},
           {"replica", "N", "Launch only this replica of the role, from 0"},
           {"image", "NAME", "For kubernetes: the container image"},
           {"command", "LINE", "For kubernetes: what each pod runs, such as 'torchrun train.py'"},
           {"job-name", "NAME", "For kubernetes: the name of the service and the pods (podfit)"},
           {"pod-template", "FILE", "For kubernetes: your own pod, in YAML or JSON, to start from"},
           {"cpus-per-rank", "N", "For kubernetes: the CPUs to request (the template's, or 1)"},
           {"memory-per-rank", "AMOUNT",
            "For kubernetes: the memory to request (the template's, or 4Gi)"}});
}

std::optional<LaunchOutput> LaunchOutput::if_chosen(const Arguments& arguments) {
  const std::optional<LaunchForm> form =
      arguments.choice<std::optional<LaunchForm>>("format", kPlacementFormats)
          .value_or(std::nullopt);
  for (const std::string_view option :
       {"image", "command", "job-name", "pod-template", "cpus-per-rank", "memory-per-rank"}) {
    if (form == LaunchForm::kKubernetes || !arguments.text(option)) continue;
    throw InputError(
        fmt::format("--{} is for --format kubernetes{}", option,
                    option == "command" ? "; a script takes its command as arguments" : ""));
  }
  if (arguments.text("replica") && !arguments.text("role"))
    throw InputError("--replica needs --role");
  if (!form && arguments.text("role")) {
    throw InputError("--role is for a launch, such as --format slurm; the JSON lists every role");
  }
  if (!form) return std::nullopt;
  return LaunchOutput(*form, arguments);
}

LaunchOutput::LaunchOutput(LaunchForm form, const Arguments& arguments)
    : form_(form),
      options_(launch_options(arguments)),
      file_(output_file(arguments)),
      role_(arguments.text("role")),
      replica_(arguments.count("replica", 0, limits::kRanks)) {
  check_launch_options(form_, options_);
}

const RoleRanks* LaunchOutput::chosen_role(const JobSpec& job) const {
  if (!job.roles) {
    if (role_) throw InputError("--role: the job has no roles");
    return nullptr;
  }
  const std::vector<RoleRanks>& roles = std::get<Job>(job.job).roles;
  const auto names = transformed(roles, [](const RoleRanks& role) { return quote(role.name); });
  const auto found = std::ranges::find(roles, role_.value_or(""), &RoleRanks::name);
  if (found != roles.end()) return &*found;
  throw InputError(fmt::format(
      "{}; the job's roles are {}",
      role_ ? "--role: there is no role " + quote(*role_) : "a launch needs --role NAME",
      fmt::join(names, ", ")));
}

std::optional<HostNeeds> LaunchOutput::needs() const {
  return form_ == LaunchForm::kKubernetes ? std::optional(needs_of_pods(options_)) : std::nullopt;
}

bool LaunchOutput::needs_order() const {
  using enum LaunchForm;
  if (role_) return false;  // Each role's launch must find the same placement.
  return form_ == kTorchrun || form_ == kDeepSpeed || form_ == kDeepSpeedHostFile ||
         form_ == kRankTable;
}

void LaunchOutput::deliver(const report::Evaluated& evaluated, const Survey& survey,
                           const Console& console) const {
  LaunchOptions options = options_;
  options.rank_table = survey.rank_table;
  if (form_ == LaunchForm::kKubernetes && options.resource.empty())
    options.resource = survey.resource;
  Remembered remembered = evaluated.all_remembered();
  options.partition = std::move(remembered.partition);
  options.tolerations = std::move(remembered.tolerations);
  const int ranks = evaluated.ranks();
  const RoleRanks* role = chosen_role(evaluated.job);
  const Launch launch =
      role != nullptr ? make_role_launch(form_, evaluated.cluster, evaluated.placement, ranks,
                                         *role, replica_, options)
                      : make_launch(form_, evaluated.cluster, evaluated.placement, ranks, options);

  if (file_) write_file(*file_, launch.text);
  if (file_ && launch.is_script()) make_executable(*file_);
  console.out << launch.text;
  warn(console, launch.warnings);
  const Evaluation& evaluation = evaluated.evaluation;
  console.err << fmt::format("podfit: {} on {} in {}, at a cost of {}\n", counted(ranks, "rank"),
                             counted(evaluation.nodes_used, "node"),
                             counted(evaluation.domains_used.front(), "Pod"),
                             with_commas(evaluation.traffic.cost));
}

}  // namespace podfit::detail::cli
