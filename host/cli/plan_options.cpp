#include "cli/plan_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <limits>

#include "cli/call_flags.hpp"
#include "cli/inputs.hpp"
#include "core/text.hpp"
#include "core/with_context.hpp"
#include "formats/job_keys.hpp"
#include "formats/job_values.hpp"
#include "requests/time_model.hpp"

namespace podfit::detail::cli {
namespace {

constexpr int kAssumedSeqLen = 4096;
constexpr int kAssumedSequencesPerRank = 4;

/// The keys that are chosen for each layout unless they are given.
constexpr std::array<std::string_view, 10> kChosenKeys = {"tp",
                                                          "cp",
                                                          "pp",
                                                          "vpp",
                                                          "ep",
                                                          "etp",
                                                          "order",
                                                          "recompute",
                                                          "layers_per_chunk",
                                                          "overlap_experts"};

void read_figure_into(double& figure, const Arguments& arguments, std::string_view option) {
  figure = arguments.number(option).value_or(figure);
}

template <typename Member>
void read_job_flag(const Arguments& arguments, const formats::JobKey& key, Member& member) {
  const std::string flag = formats::flag_name(key.name);
  if constexpr (std::is_same_v<Member, Model>) {
    member = with_context("--" + flag,
                          [&] { return formats::find_model(arguments.required(flag), {}); });
  } else if constexpr (std::is_same_v<Member, std::string>) {
    member = arguments.required(flag);
  } else if constexpr (std::is_same_v<Member, double>) {
    read_figure_into(member, arguments, flag);
  } else if constexpr (std::is_enum_v<Member>) {
    member = *arguments.word<Member>(flag, names_of(member));
  } else {
    member = formats::read_flag<Member>(key, arguments.required(flag));
  }
}

/// The job of a file, without the choices that a plan makes. Unset if no file is named.
std::optional<JobSpec> load_job_to_plan(const Arguments& arguments, const Console& console) {
  const auto file = arguments.text("job");
  if (!file && !arguments.text("megatron-args") && !arguments.text("torchtitan"))
    return std::nullopt;
  JobSpec spec = load_job(file, arguments, console, kChosenKeys);
  auto* job = std::get_if<ModelJob>(&spec.job);
  if (job == nullptr)
    throw InputError(fmt::format("{}: {}, but 'plan' needs a model", spec.source,
                                 spec.roles ? "has roles" : "states its traffic"));
  const ModelJob usual;
  for (const auto& [key, is_set] : {std::pair("replicas", job->replicas != usual.replicas),
                                    {"element_bytes", job->element_bytes != usual.element_bytes},
                                    {"capacity_factor", job->capacity_factor > 0}}) {
    if (is_set)
      throw InputError(fmt::format("{}: 'plan' cannot plan a job that sets {}", spec.source, key));
  }
  job->parallel = usual.parallel;
  job->layers_per_chunk.clear();
  job->pipeline_runs = usual.pipeline_runs;
  job->overlap_experts = usual.overlap_experts;
  job->recompute = usual.recompute;
  job->recompute_every = usual.recompute_every;
  job->recompute_layers = usual.recompute_layers;
  job->recompute_modules.clear();
  return spec;
}

/// For the job files that a plan writes. Sizes from a file may be those of a preset.
std::string model_for_job_files(const Arguments& arguments, Model model) {
  if (const auto name = arguments.text("model")) {
    if (find_preset(*name) == model) return *name;
    std::error_code absent;
    return std::filesystem::absolute(*name, absent).lexically_normal();
  }
  for (const std::string_view name : preset_names()) {
    model.name = name;
    if (find_preset(name) == model) return model.name;
  }
  if (arguments.text("save") || arguments.text("out") || arguments.text("format") == "json") {
    throw InputError(
        "a plan's job files must name the model, which is no preset; pass --model with its "
        "config.json");
  }
  return "";
}

}  // namespace

OptionGroup open_job_options() {
  OptionGroup group = job_options().without({"profile"});
  for (const formats::JobKey& key : formats::job_keys()) {  // A plan's flags would not state them.
    if (key.is_detail) group = group.without({formats::flag_name(key.name)});
  }
  const auto reword = [&](std::string_view key, std::string_view otherwise) {
    std::string& help =
        std::ranges::find(group.options, formats::flag_name(key), &Option::name)->help;
    help = with_default(help.substr(0, help.find(" (default")), otherwise);
  };
  for (const std::string_view key : kChosenKeys) reword(key, "chosen");
  reword("global_batch", fmt::format("{} for each rank", kAssumedSequencesPerRank));
  reword("seq_len", std::to_string(kAssumedSeqLen));
  return group.reworded("recompute", "none, selective, moe or full (default: the least that fits)");
}

OptionGroup accelerator_options() {
  const Accelerator usual;
  const StorageWidths widths;
  return {
      "Memory",
      {{"device-memory", "GIB", "Memory of one device"},
       {"reserved-memory", "GIB",
        with_default("What the runtime and buffers take", usual.reserved_gib)},
       {"optimizer-bytes", "N",
        with_default("Optimizer state for a parameter; 0 if offloaded", widths.optimizer)},
       {"activation-bytes", "N", with_default("Bytes in a saved activation", widths.activation)}}};
}

OptionGroup layout_search_options() {
  return search_options()
      .without({"objective", "time-limit", "rounds", "starts"})
      .reworded("effort", "For each layout: fast (default), normal, best or max");
}

OpenJob read_open_job(const Arguments& arguments, const Console& console, int node_size) {
  std::optional<JobSpec> file = load_job_to_plan(arguments, console);
  if (file) {
    file->assume_ranks_per_node(node_size);
  } else {
    for (const char* flag : {"model", "ranks"}) static_cast<void>(arguments.required(flag));
  }
  const auto is_given = [&](std::string_view key) {
    return arguments.text(formats::flag_name(key)) ||
           (file && std::ranges::count(file->assumed, key, &Assumption::key) == 0);
  };
  ModelJob job = file ? std::get<ModelJob>(file->job)
                      : ModelJob{.ranks_per_node = node_size, .seq_len = kAssumedSeqLen};
  formats::for_each_job_key(job, [&](const formats::JobKey& key, auto& member) {
    if (key.is_detail || (file && std::ranges::count(kChosenKeys, key.name) == 0)) return;
    if (arguments.text(formats::flag_name(key.name))) read_job_flag(arguments, key, member);
  });
  if (job.global_batch == 0) job.global_batch = kAssumedSequencesPerRank * job.ranks;
  // Megatron has no overlap of gathers without that of reductions.
  if (!is_given("overlap_param_gather")) job.overlap_param_gather = job.overlap_grad_reduce;

  const auto fixed = [&]<typename Value>(std::string_view flag, const Value& value) {
    return arguments.text(flag) ? std::optional(value) : std::nullopt;
  };
  const auto is_settled = [&](const formats::JobKey& key) {
    return is_given(key.name) || std::ranges::count(kChosenKeys, key.name) > 0;
  };
  const Parallel& sizes = job.parallel;
  return {.space = {.job = job,
                    .tp = fixed("tp", sizes.tp),
                    .cp = fixed("cp", sizes.cp),
                    .pp = fixed("pp", sizes.pp),
                    .vpp = fixed("vpp", sizes.vpp),
                    .ep = fixed("ep", sizes.ep),
                    .etp = sizes.etp,
                    .order = fixed("order", sizes.order),
                    .recompute = fixed("recompute", job.recompute),
                    .overlap_experts = fixed("overlap-experts", job.overlap_experts)},
          .model = model_for_job_files(arguments, job.model),
          .assumed = formats::list_assumptions(job, is_settled)};
}

LayoutOptions read_layout_options(const Arguments& arguments, const CallOptions& call) {
  LayoutOptions options{.accelerator = call.accelerator,
                        .hardware = call.hardware,
                        .overlap = call.overlap,
                        .search = call.search};
  read_figure_into(options.accelerator.memory_gib, arguments, "device-memory");
  read_figure_into(options.accelerator.reserved_gib, arguments, "reserved-memory");
  requests::mark_if_changed(options.accelerator);
  read_figure_into(options.widths.optimizer, arguments, "optimizer-bytes");
  read_figure_into(options.widths.activation, arguments, "activation-bytes");
  options.search.effort = options.search.effort.value_or(Effort::kFast);
  options.top = arguments.count("top", 1, std::numeric_limits<int>::max()).value_or(options.top);
  return options;
}

}  // namespace podfit::detail::cli
