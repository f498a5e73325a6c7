#include "requests/option_table.hpp"

#include <cmath>
#include <limits>
#include <set>

#include "core/rules/names.hpp"
#include "core/text.hpp"
#include "formats/hardware_json.hpp"
#include "formats/job_keys.hpp"
#include "podfit/limits.hpp"
#include "report/replay/json.hpp"
#include "report/words.hpp"
#include "requests/time_model.hpp"

namespace podfit::detail::requests {
namespace {

constexpr std::string_view kDurationSchema = R"({"type": ["number", "string"]})";

OptionValue tier_value(std::string& tier) {
  return {R"({"type": ["string", "integer"], "minimum": 0})", [&](const Field& field) {
            const bool is_number = field.json() && field.json()->is_number();
            tier = is_number ? std::to_string(field.json()->count(0)) : field.text();
          }};
}

OptionValue tier_costs_value(std::vector<Cost>& costs) {
  const auto add = [&](const Field& cost) { costs.push_back(cost.integer(0, limits::kTierCost)); };
  return {one_or_list_of(integer_schema(0, limits::kTierCost)),
          [add](const Field& field) { field.for_each_item(add); }};
}

OptionValue seconds_value(std::optional<double>& seconds) {
  return {R"({"type": "number", "minimum": 0})", [&](const Field& field) {
            seconds = field.number();
            if (*seconds < 0) field.fail("must be 0 seconds or more");
          }};
}

OptionValue keep_value(std::vector<Keep>& keep) {
  const auto read = [&](const Field& field) {
    std::set<std::string> seen;  // A repeat changes nothing, but costs a pass over the ranks.
    field.for_each_item([&](const Field& item) {
      if (seen.insert(item.text()).second) keep.push_back(parse_keep(item.text()));
    });
  };
  return {one_or_list_of(kTextSchema), read};
}

OptionValue pins_value(std::vector<Pin>& pins) {
  const auto read = [&](const Field& field) {
    const auto add = [&](std::string_view key, const Field& node) {
      const std::int64_t rank = parse_whole_number(key).value_or(-1);
      if (rank < 0 || rank >= limits::kRanks) field.fail(quote(key) + " is not a rank");
      pins.push_back({static_cast<int>(rank), node.text()});
    };
    field.for_each_member("a rank and a node, such as 0=gpu017", add, true);
  };
  return {object_of(kTextSchema), read};
}

OptionValue nodes_value(std::vector<std::string>& nodes) {
  return {one_or_list_of(kTextSchema), [&](const Field& field) {
            nodes = field.node_names();
            if (nodes.empty()) field.fail("names no node");
          }};
}

/// Only a flag can name a file.
Hardware hardware_in(const Field& field) {
  if (field.json()) return formats::read_hardware(*field.json());
  const std::string& name = field.text();
  if (const std::optional<Hardware> preset = find_hardware(name)) return *preset;
  std::error_code unreadable;
  if (name.find_first_of("./") != std::string::npos || std::filesystem::exists(name, unreadable)) {
    return read_hardware(name);
  }
  field.fail(fmt::format("{} is neither a file nor a preset; {}", quote(name),
                         suggest_and_list(name, hardware_names())));
}

/// It brings its usual network, so its row comes before that of the hardware.
OptionValue device_value(CallOptions& call) {
  return {std::string(kTextSchema), [&](const Field& field) {
            const std::optional<Accelerator> preset = find_accelerator(field.text());
            if (!preset) {
              field.fail(fmt::format("there is no preset {}; {}", quote(field.text()),
                                     suggest_and_list(field.text(), accelerator_names())));
            }
            call.accelerator = *preset;
            call.hardware = find_hardware(preset->network).value();
            call.is_hardware_assumed = true;
          }};
}

OptionValue device_figure(Accelerator& accelerator, double Accelerator::* member) {
  return {R"({"type": "number"})", [&accelerator, member](const Field& field) {
            accelerator.*member = field.number();
            field.with_context([&] { validate(accelerator); });
            mark_if_changed(accelerator);
          }};
}

OptionValue overlap_value(std::map<std::string, double>& overlap) {
  const auto set = [&](std::string_view kind, const Field& field) {
    const double share = field.number();
    if (share < 0 || share > 1) field.fail(fmt::format("must be from 0 to 1, not {}", share));
    overlap[std::string(kind)] = share;
  };
  const auto add = [set](const Field& item) {
    const bool names_kinds =
        item.json() ? item.json()->is_object() : item.text().find('=') != std::string::npos;
    names_kinds ? item.for_each_member("KIND=SHARE", set) : set("*", item);
  };
  constexpr std::string_view kShare = R"({"type": "number", "minimum": 0, "maximum": 1})";
  return {one_or_list_of(fmt::format(R"({{"anyOf": [{}, {}]}})", kShare, object_of(kShare))),
          [add](const Field& field) { field.for_each_item(add); }};
}

Milliseconds duration_in(const Field& field) {
  if (!field.json() || !field.json()->is_number()) {
    if (const auto parsed = parse_duration(field.text())) return *parsed;
    field.fail("must be a duration such as 90s, 1.5h or 2d, not " + quote(field.text()));
  }
  const double time = field.number() * 1000;
  if (time < 0 || time > static_cast<double>(kLongestTime)) {
    field.fail("must be from 0 to " + with_commas(kLongestTime / 1000) + " seconds");
  }
  return std::llround(time);
}

std::filesystem::path path_in(const Field& field) {
  const std::string& path = field.text();
  if (path.empty() || path.find('\0') != std::string::npos) field.fail("is not a path");
  return path;
}

OptionValue estimates_value(bool& are_true) {
  return {R"({"enum": ["limits", "true", false, true]})", [&](const Field& field) {
            const bool is_boolean = field.json() && field.json()->is_boolean();
            are_true = is_boolean ? field.boolean() : field.one_of(report::kEstimateWords) == 1;
          }};
}

OptionValue quotas_value(decltype(ReplayOptions::quotas)& quotas) {
  const auto set = [&](std::string_view tenant, const Field& devices) {
    quotas[std::string(tenant)] = devices.integer(0, kMaxCost);
  };
  return {object_of(integer_schema(0, kMaxCost)), [set](const Field& field) {
            field.for_each_member("TENANT=DEVICES, such as vision=512", set);
          }};
}

}  // namespace

std::string OptionRow::flag() const {
  return formats::flag_name(own_flag.empty() ? key : own_flag);
}

OptionRows cluster_rows(ClusterOptions& cluster) {
  return {
      {"busy", "HOSTLIST", hostlist_value(cluster.busy), "Nodes that other tenants hold"},
      {"exclude", "HOSTLIST", hostlist_value(cluster.exclude), "Nodes to leave alone"},
      {"devices_per_node", "N", integer_value(cluster.devices_per_node, 1, limits::kDevicesPerNode),
       "For nodes whose size the files do not give"},
      {"pod_tier", "LEVEL", tier_value(cluster.pod_tier),
       "The level that is the Pod, by name or number (default 0, the lowest)"},
      {"tier_costs", "N,N,...", tier_costs_value(cluster.tier_costs),
       "From the Pod upward (default: the file's, or 1,2,4,...)"},
      {"labels", "KEY,KEY,...", texts_value(cluster.labels),
       "The labels or columns that give the levels, the widest first"},
      {"resource", "NAME", text_value(cluster.resource),
       "The Kubernetes resource or Slurm GRES that counts devices"},
      {"topology", "NAME", text_value(cluster.topology), "Which entry of a topology.yaml to read"},
      {"partition", "NAME", text_value(cluster.partition),
       "The Slurm partition to use (default: one that holds the job)"},
      {"gpu_model", "NAME,...", texts_value(cluster.gpu_models),
       "The GPU models that a job may mix, or any (default: one that holds the job)"},
      {"tolerate", "KEY,...", texts_value(cluster.tolerations),
       "Kubernetes taints that leave a node usable; the pods tolerate them"}};
}

OptionRows search_rows(CallOptions& call) {
  SearchOptions& search = call.search;
  return {{"objective", "NAME", word_value(call.objective, report::kObjectiveWords),
           "bytes; time, which goes by the estimate; or balanced (default), which is bytes, but "
           "places one model job at most 1% slower than any other policy"},
          {"effort", "NAME", word_value(search.effort, report::kEffortWords),
           "fast, normal (default), best, or max, which is sized for a GPU"},
          {"policy", "NAME", word_value(search.policy, report::kPolicyWords),
           "search (default), two-stage, best-fit, first-fit, or another scheduler's rule: kueue, "
           "slurm-tree, slurm-block or arnold (Arnold-style)"},
          {"backend", "NAME", word_value(search.backend, report::kBackendWords),
           "auto (default), cpu, cuda or reference; all give one answer"},
          {"seed", "N", integer_value(search.seed, 0, std::numeric_limits<std::int64_t>::max()),
           "Seed of the search (default: 0)"},
          {"time_limit", "SECONDS", seconds_value(search.time_limit),
           "Search for this long, or until --effort is spent if it is given"},
          {"rounds", "N", integer_value(search.rounds, 0, kMaxCost),
           "Stop after N rounds, which replays a timed search"},
          {"starts", "N", integer_value(search.starts, 1, limits::kStarts),
           "Starts in each round, in place of the effort's own number"},
          {"in_order", "", switch_value(search.in_order),
           "Keep a node's ranks consecutive, even at a cost; launches that need it imply it"}};
}

OptionRows rule_rows(Rules& rules) {
  return {
      {"keep", "KIND[=TIER],...", keep_value(rules.keep),
       "Keep each group of a kind, such as ep, in one Pod or tier"},
      {"within", "TIER", text_value(rules.within), "Keep the whole job in one domain of this tier"},
      {"max_pods", "N", integer_value(rules.max_pods, 1, limits::kPods), "Use at most N Pods"},
      {"pins", "RANK=NODE,...", pins_value(rules.pins), "Run the task of this rank on this node",
       "pin"},
      {"nodes", "HOSTLIST", nodes_value(rules.nodes),
       "Only order the ranks, on nodes that the scheduler has given"}};
}

OptionRows time_rows(CallOptions& call) {
  const Accelerator usual;
  return {{"device", "NAME", device_value(call),
           fmt::format("{} (default: {})", fmt::join(accelerator_names(), ", "), usual.name)},
          {"peak_tflops", "N", device_figure(call.accelerator, &Accelerator::peak_tflops),
           "Peak dense bf16 TFLOP/s of one device"},
          {"compute_efficiency", "SHARE", device_figure(call.accelerator, &Accelerator::efficiency),
           fmt::format("The share of that peak which is achieved (default: {})", usual.efficiency)},
          {"hardware",
           "NAME|FILE",
           {R"({"type": ["string", "object"]})",
            [&](const Field& field) {
              call.hardware = hardware_in(field);
              call.is_hardware_assumed = false;
            }},
           fmt::format("{} or a hardware file (default: {}, or the device's)",
                       fmt::join(hardware_names(), ", "), Hardware().name)},
          {"aggregation", "", switch_value(call.hardware.aggregation),
           "Switches add gradients, which cuts dp, edp and the rings that reduce"},
          {"overlap", "[KIND=]SHARE,...", overlap_value(call.overlap),
           "How much of a kind's time computation hides, such as ep=0.5,dp=0.8; alone, of every "
           "kind"}};
}

OptionRows trace_rows(ReplayInputs& inputs) {
  ReplayOptions& replay = inputs.options;
  return {{"columns", "KEY=COLUMN,...", text_value(inputs.columns),
           "Where a table has what, such as submit=created,run_time=minutes:min,devices=gpus"},
          {"mix",
           "FILE",
           {std::string(kTextSchema),
            [&](const Field& field) { replay.mix = read_mix(path_in(field)); }},
           "The models that jobs of each size train (default: a seeded rule)"},
          {"presets_only", "", switch_value(inputs.presets_only),
           "Refuse a trace that names a model's config.json"},
          {"load",
           "X",
           {R"({"type": "number"})", [&](const Field& field) { replay.load = field.number(); }},
           "Scales submissions: 2 halves the time between them (default: 1)"}};
}

OptionRows scheduling_rows(ReplayOptions& replay) {
  const auto duration = [](auto read) { return OptionValue{std::string(kDurationSchema), read}; };
  return {
      {"queue", "NAME", word_value(replay.queueing, report::kQueueWords),
       "easy (default), which backfills, or fcfs"},
      {"backfill_depth", "N",
       integer_value(replay.backfill_depth, 0, std::numeric_limits<int>::max()),
       fmt::format("How many jobs behind the head may be tried (default: {})",
                   ReplayOptions().backfill_depth)},
      {"estimates", "NAME", estimates_value(replay.true_estimates),
       "What backfill goes by: limits (default), the time limits, or true, the run times"},
      {"patience", "DURATION",
       duration([&](const Field& field) { replay.patience = duration_in(field); }),
       "How long a job that fits may wait for fewer Pods, such as 3h (default: 0)"},
      {"quotas", "TENANT=N,...", quotas_value(replay.quotas),
       "The most devices that a tenant may hold; * serves the rest", "quota"},
      {"slowdown", "", switch_value(replay.slowdown), "Shared uplinks stretch run times"},
      {"mtbf", "DURATION",
       duration([&](const Field& field) { replay.failures = NodeFailures{duration_in(field)}; }),
       "The mean time between failures of one node (default: none fails)"},
      {"repair_time", "DURATION", duration([&](const Field& field) {
         if (!replay.failures) field.fail("needs --mtbf, or no node fails");
         replay.failures->repair_time = duration_in(field);
       }),
       "How long a failed node is out (default: 1h)"},
      {"checkpoint",
       "FOLDER",
       {std::string(kTextSchema), [&](const Field& field) { replay.checkpoint = path_in(field); }},
       "Saves the work there, so that the same command resumes it"}};
}

}  // namespace podfit::detail::requests
