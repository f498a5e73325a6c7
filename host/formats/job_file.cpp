#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <variant>

#include "core/text.hpp"
#include "core/with_context.hpp"
#include "formats/in_memory.hpp"
#include "formats/job_keys.hpp"
#include "formats/job_values.hpp"
#include "formats/metis_file.hpp"
#include "formats/model_config.hpp"
#include "formats/native.hpp"
#include "formats/role_file.hpp"
#include "formats/stated_traffic.hpp"
#include "formats/text_file.hpp"
#include "podfit/files.hpp"

namespace podfit {
namespace {

using namespace detail;
using namespace detail::formats;

Model preset_named(const std::string& name) {
  if (const std::optional<Model> preset = find_preset(name)) return *preset;
  throw InputError(
      fmt::format("there is no preset {}; {}", quote(name), suggest(name, preset_names())));
}

/// The flags, with the file behind them.
class JobSources {
 public:
  JobSources(const JobFlags& flags, std::optional<JsonValue> root,
             std::optional<std::filesystem::path> folder, bool is_role = false)
      : flags_(flags), root_(root), folder_(std::move(folder)), is_role_(is_role) {}

  /// Leaves `member` alone if the key is not given.
  template <typename Member>
  void read(const JobKey& key, Member& member) const {
    if (const auto flag = flags_.find(key.name); flag != flags_.end()) {
      member = read_flag<Member>(key, flag->second);
    } else if (const auto value = in_file(key)) {
      member = read_value<Member>(*value, key);
    }
  }

  /// A flag's path starts at the working folder, and a file's at its own.
  void read(const JobKey& key, Model& model) const {
    if (const auto flag = flags_.find(key.name); flag != flags_.end()) {
      model = with_context("--model", [&] { return find_model(flag->second, {}); });
    } else if (const auto value = in_file(key); value && value->is_object()) {
      model = read_model_config(*value, "the model");
    } else if (value) {
      const std::string& name = value->string();
      model = value->with_context(
          [&] { return folder_ ? find_model(name, *folder_) : preset_named(name); });
    }
  }

  [[nodiscard]] bool gives(const JobKey& key) const {
    return flags_.contains(key.name) || in_file(key).has_value();
  }

  void require(const JobKey& key) const {
    if (gives(key)) return;
    const std::string flag = "--" + flag_name(key.name);
    if (!root_) throw InputError(fmt::format("the job needs {}, or a file: --job FILE", flag));
    const bool meets_flags = folder_ && !is_role_;
    std::string advice = meets_flags ? "; add it, or pass " + flag : "";
    if (key.name == kModelKey.name) advice = ", and there is no 'traffic' either";
    root_->fail(fmt::format("the key '{}' is missing{}", key.name, advice));
  }

 private:
  [[nodiscard]] std::optional<JsonValue> in_file(const JobKey& key) const {
    const auto object = root_ && key.in_parallel ? root_->find("parallel") : root_;
    return object ? object->find(key.name) : std::nullopt;
  }

  const JobFlags& flags_;
  std::optional<JsonValue> root_;
  std::optional<std::filesystem::path> folder_;  // unset if no file may be opened
  bool is_role_;
};

Job read_stated_job(const JobSources& sources, const JsonValue& root) {
  for (const JobKey& key : job_keys()) {
    if (key.name != kRanksKey.name && key.name != kRanksPerNodeKey.name && sources.gives(key)) {
      root.fail(fmt::format("states its traffic, so '{}' has no meaning: that is for a model job",
                            key.name));
    }
  }
  Job job;
  sources.require(kRanksKey);
  sources.read(kRanksKey, job.ranks);
  sources.read(kRanksPerNodeKey, job.ranks_per_node);
  job.traffic = read_stated_traffic(root.at("traffic"), job.ranks);
  if (const auto steps = root.find("steps")) job.steps = read_steps(*steps);
  return job;
}

ModelJob read_model_job(const JobSources& sources) {
  ModelJob job;
  for_each_job_key(job, [&](const JobKey& key, auto& member) {
    if (key.required) sources.require(key);
    sources.read(key, member);
  });
  return job;
}

ServingJob read_serving_job(const JobSources& sources, const JsonValue& root) {
  constexpr std::string_view kServingKeys[] = {"model", "ranks", "ranks_per_node", "tp", "pp", "ep",
                                               "etp",   "order", "dispatch_bytes"};
  ModelJob keys;
  for_each_job_key(keys, [&](const JobKey& key, auto& member) {
    if (std::ranges::count(kServingKeys, key.name) > 0) {
      if (key.required) sources.require(key);
      sources.read(key, member);
    } else if (sources.gives(key)) {
      root.fail(fmt::format("has 'tokens', so it serves, and '{}' has no meaning", key.name));
    }
  });
  return {.model = std::move(keys.model),
          .ranks = keys.ranks,
          .parallel = std::move(keys.parallel),
          .tokens = root.at("tokens").integer(0, kMaxCost),
          .dispatch_bytes = keys.dispatch_bytes};
}

/// The roles have one `task_size`, which any of them may give while it is 0.
ReplicaJob read_replica_job(const JsonValue& root,
                            const std::optional<std::filesystem::path>& folder, int& task_size) {
  check_version(root);
  allow_job_keys(root, {"version", "traffic", "steps", "tokens"}, job_keys());
  const JobFlags none;
  const JobSources sources(none, root, folder, /*is_role=*/true);
  int own_size = task_size;
  sources.read(kRanksPerNodeKey, own_size);
  if (task_size != 0 && own_size != task_size) {
    root.fail(fmt::format("ranks_per_node is {}, but all roles have one task size, which is {}",
                          own_size, task_size));
  }
  task_size = own_size;

  ReplicaJob job;
  if (root.find("traffic")) {
    if (root.find("tokens")) root.fail("cannot have both 'traffic' and 'tokens'");
    job = read_stated_job(sources, root);
  } else if (root.find("steps")) {
    root.fail("has 'steps', so it must state its 'traffic'");
  } else if (root.find("tokens")) {
    job = read_serving_job(sources, root);
  } else {
    job = read_model_job(sources);
  }
  root.with_context([&] { std::visit([](const auto& one) { validate(one); }, job); });
  return job;
}

JobSpec read_role_spec(const JsonValue& root, const JobFlags& flags,
                       const std::optional<std::filesystem::path>& folder, std::string source) {
  check_version(root);
  root.allow_keys({"version", "ranks_per_node", "roles", "links"});
  for (const auto& [name, value] : flags) {
    if (name == kRanksPerNodeKey.name) continue;
    root.fail(
        fmt::format("has roles, so --{} has no meaning; set it in a role's job", flag_name(name)));
  }
  int task_size = 0;
  JobSources(flags, root, folder).read(kRanksPerNodeKey, task_size);
  auto roles = std::make_shared<RoleJob>(read_roles(
      root, [&](const JsonValue& job) { return read_replica_job(job, folder, task_size); }));
  Job laid = with_context(source, [&] { return lay_out_roles(*roles, task_size); });
  return {.job = std::move(laid), .source = std::move(source), .roles = std::move(roles)};
}

/// `ranks_per_node` is left for `JobSpec::assume_ranks_per_node`, as it depends on the cluster.
std::vector<Assumption> assumed_keys(const JobSources& sources, ModelJob job) {
  job.layers_per_chunk = chunk_layers(job);
  return list_assumptions(std::move(job), [&](const JobKey& key) {
    return sources.gives(key) || key.name == kRanksPerNodeKey.name;
  });
}

/// A pipe lies in no folder of the user's, so its paths start at the working folder.
std::filesystem::path folder_of(const std::filesystem::path& file) {
  std::error_code unknown;
  const bool is_stream = file == "/dev/stdin" || !std::filesystem::is_regular_file(file, unknown);
  return is_stream ? std::filesystem::path() : file.parent_path();
}

JobSpec read_spec(const std::optional<JsonValue>& root, const JobFlags& flags,
                  std::optional<std::filesystem::path> folder, std::string source) {
  if (root && root->find("roles")) return read_role_spec(*root, flags, folder, std::move(source));
  if (root) {
    check_version(*root);
    if (root->find("tokens")) root->fail("has 'tokens', so it must be the job of one of 'roles'");
    allow_job_keys(*root, {"version", "traffic", "steps"}, job_keys());
  }
  JobSpec spec{.source = std::move(source)};
  const JobSources sources(flags, root, std::move(folder));
  if (root && root->find("traffic")) {
    spec.job = read_stated_job(sources, *root);
  } else {
    if (root && root->find("steps")) root->fail("has 'steps', so it must state its 'traffic'");
    spec.job = read_model_job(sources);
  }
  with_context(spec.source, [&] { std::visit([](const auto& job) { validate(job); }, spec.job); });
  if (const auto* job = std::get_if<ModelJob>(&spec.job)) {
    spec.assumed = assumed_keys(sources, *job);
  }
  return spec;
}

/// Of the flags, only the size of a task means anything for a graph.
Job read_graph_job(std::string_view text, const JobFlags& flags) {
  for (const auto& [name, value] : flags) {
    if (name == kRanksPerNodeKey.name) continue;
    throw InputError(fmt::format("is a METIS graph, so --{} has no meaning", flag_name(name)));
  }
  Job job = parse_metis_graph(text);
  JobSources(flags, std::nullopt, std::nullopt).read(kRanksPerNodeKey, job.ranks_per_node);
  validate(job);
  return job;
}

}  // namespace

JobSpec read_job_spec(const std::optional<std::filesystem::path>& path, const JobFlags& flags) {
  check_job_flags(flags);
  if (!path) return read_spec(std::nullopt, flags, "", "");
  const std::string text = read_text(*path);
  const std::string name = printable(path->string());
  if (is_metis_graph(text)) {
    return {.job = with_context(name, [&] { return read_graph_job(text, flags); }), .source = name};
  }
  return read_spec(JsonDocument(text, path->string(), JsonNumbers::kPython).root(), flags,
                   folder_of(*path), name + (flags.empty() ? "" : " with its flags"));
}

JobSpec formats::read_job_spec(const JsonValue& root) {
  return read_spec(root, {}, std::nullopt, "job");
}

int JobSpec::ranks_per_node() const {
  return std::visit([](const auto& either) { return either.ranks_per_node; }, job);
}

void JobSpec::assume_ranks_per_node(int ranks) {
  if (ranks_per_node() != 0) return;
  std::visit([&](auto& either) { either.ranks_per_node = ranks; }, job);
  assumed.insert(assumed.begin(), {.key = std::string(kRanksPerNodeKey.name), .value = ranks});
}

Job JobSpec::to_job() const {
  if (roles) return with_context(source, [&] { return compile_roles(*roles, ranks_per_node()); });
  if (const auto* stated = std::get_if<Job>(&job)) return *stated;
  return with_context(source,
                      [&] { return derive_job(std::get<ModelJob>(job), ranks_per_node()); });
}

Job read_job(const std::filesystem::path& path, const Cluster& cluster) {
  JobSpec spec = read_job_spec(path);
  spec.assume_ranks_per_node(cluster.usual_node_size());
  return spec.to_job();
}

}  // namespace podfit
