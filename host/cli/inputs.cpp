#include "cli/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <string_view>
#include <type_traits>
#include <vector>

#include "cli/call_flags.hpp"
#include "cli/result_tables.hpp"
#include "core/text.hpp"
#include "formats/in_memory.hpp"
#include "formats/job_keys.hpp"
#include "formats/slots.hpp"
#include "podfit/error.hpp"
#include "podfit/profile.hpp"
#include "requests/json_options.hpp"
#include "requests/recall.hpp"

namespace podfit::detail::cli {
namespace {

template <typename Member>
constexpr std::string_view value_name() {
  if (std::is_same_v<Member, bool>) return "";
  if (std::is_same_v<Member, std::vector<int>>) return "N,N,...";
  return std::is_convertible_v<int, Member> ? "N" : "NAME";
}

JobSpec read_named_job(const std::optional<std::string>& file, const Arguments& arguments,
                       const JobFlags& flags) {
  const auto megatron = arguments.text("megatron-args");
  const auto torchtitan = arguments.text("torchtitan");
  if (megatron) return read_framework_job(Framework::kMegatron, *megatron, flags);
  if (torchtitan) return read_framework_job(Framework::kTorchtitan, *torchtitan, flags);
  if (file && (file->ends_with(".sh") || file->ends_with(".toml"))) {
    throw InputError(fmt::format("{}: is not podfit's JSON; pass it with {}", printable(*file),
                                 file->ends_with(".sh") ? "--megatron-args" : "--torchtitan"));
  }
  return read_job_spec(file, flags);
}

}  // namespace

OptionGroup cluster_options() {
  ClusterOptions unused;
  OptionGroup group = flags_of("Cluster", requests::cluster_rows(unused));
  group.options.insert(
      group.options.begin(),
      {{"cluster", "FILE",
        "podfit's JSON, a Slurm topology, a Kubernetes node list, an AWS instance topology, an "
        "Ascend rank table or a table of hosts; - is standard input"},
       {"state", "FILE",
        "What is in use: the output of sinfo or scontrol show nodes, or a Kubernetes pod list; - "
        "is standard input"}});
  return group;
}

Survey load_cluster(const Arguments& arguments, const Console& console, const ClusterUse& use) {
  ClusterOptions options{.state = arguments.text("state")};
  read_flags(arguments, requests::cluster_rows(options));
  options = requests::recalled(std::move(options), use.remembered);
  options.needs = use.needs;
  options.is_all_free = use.is_all_free || arguments.text("nodes");
  Survey survey = survey_cluster(arguments.required("cluster"), options, use.unknown_size);
  warn(console, survey.warnings);
  return survey;
}

void warn(const Console& console, std::span<const std::string> warnings) {
  for (const std::string& warning : warnings) console.err << "podfit: warning: " << warning << '\n';
}

OptionGroup job_options() {
  OptionGroup group{"Job",
                    {{"job", "FILE", "A job file; the flags below override or replace it"},
                     {"megatron-args", "FILE", "In its place, Megatron's arguments, with --ranks"},
                     {"torchtitan", "FILE", "Or torchtitan's TOML file, with --model and --ranks"},
                     {"profile", "PATH", "Or a folder of PyTorch profiler traces, one a rank"}}};
  ModelJob unused;
  formats::for_each_job_key(
      unused, [&]<typename Member>(const formats::JobKey& key, const Member&) {
        group.options.push_back(
            {formats::flag_name(key.name), value_name<Member>(), std::string(key.help)});
      });
  return group;
}

JobSpec load_job(const std::optional<std::string>& file, const Arguments& arguments,
                 const Console& console, std::span<const std::string_view> unused_flags) {
  JobFlags flags;
  for (const formats::JobKey& key : formats::job_keys()) {
    if (std::ranges::count(unused_flags, key.name) > 0) continue;
    if (const auto text = arguments.text(formats::flag_name(key.name)))
      flags.emplace(key.name, *text);
  }
  const int sources = (file ? 1 : 0) + (arguments.text("megatron-args") ? 1 : 0) +
                      (arguments.text("torchtitan") ? 1 : 0) + (arguments.text("profile") ? 1 : 0);
  if (sources > 1) {
    throw InputError("give only one of --job, --megatron-args, --torchtitan and --profile");
  }
  if (const auto traces = arguments.text("profile")) {
    ProfiledJob profiled = read_profile(*traces, flags);
    warn(console, profiled.warnings);
    return std::move(profiled.spec);
  }
  JobSpec spec = read_named_job(file, arguments, flags);
  console.err << layout_warnings(spec);
  return spec;
}

OptionGroup running_job_options() {
  return {
      "Placement",
      {{"placement", "FILE", "A node for each task, as 'place --out' writes it"},
       {"forget", "", "Ignore the rules, failed nodes and options that the placement remembers"}}};
}

RunningJob load_running_job(const Arguments& arguments, const Console& console,
                            const std::optional<HostNeeds>& needs, bool reads_slots) {
  static_cast<void>(arguments.required("cluster"));  // so that it is missed first
  const std::filesystem::path file = arguments.required("placement");
  const formats::JsonDocument document(file);
  Remembered remembered =
      arguments.is_on("forget") ? Remembered() : requests::read_remembered(document.root());
  Survey survey = load_cluster(arguments, console, {.remembered = remembered, .needs = needs});
  const SharedJob job(load_job(arguments.text("job"), arguments, console));
  Placement placement =
      formats::read_placement(document.root(), survey.cluster, job.task_size(survey.cluster));
  std::vector<CircuitSlot> slots;
  if (reads_slots) slots = formats::read_slots(document.root(), survey.cluster);
  return {std::move(survey),
          job,
          {std::move(placement), std::move(remembered), printable(file.string())},
          std::move(slots)};
}

}  // namespace podfit::detail::cli
