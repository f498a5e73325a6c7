#include "submit/cargo.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>
#include <variant>

#include "core/text.hpp"
#include "formats/in_memory.hpp"
#include "formats/job_keys.hpp"
#include "formats/job_writer.hpp"
#include "podfit/launch.hpp"
#include "podfit/survey.hpp"
#include "requests/findings.hpp"

// A model may come from a config.json, a framework's arguments or a pipe, so it travels as its
// dimensions.
namespace podfit {

// NOLINTBEGIN(misc-use-internal-linkage): the library finds these by their arguments.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GroupedAttention, heads, kv_heads, head_dim, value_dim, qk_norm,
                                   output_gate, keys_are_values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LatentAttention, heads, q_rank, kv_rank, nope_dim, rope_dim,
                                   value_dim)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LowRankAttention, heads, head_dim, q_rank, output_groups,
                                   output_rank, compression)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeltaAttention, key_heads, key_dim, value_heads, value_dim,
                                   conv_kernel, channel_decay)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Mamba1, width, state, step_rank, conv_kernel)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Mamba2, heads, head_dim, state, groups, conv_kernel)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Mlp, width, gated)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Experts, count, per_token, width, shared_width, groups,
                                   groups_per_token, latent, gated)

/// A block is its position among the kinds, and then its dimensions.
template <typename... Kinds>
void to_json(nlohmann::json& json, const std::variant<std::monostate, Kinds...>& block) {
  json = nlohmann::json::array({block.index()});
  ((std::holds_alternative<Kinds>(block) ? json.push_back(std::get<Kinds>(block)) : void()), ...);
}

template <typename... Kinds>
void from_json(const nlohmann::json& json, std::variant<std::monostate, Kinds...>& block) {
  int index = 0;
  ((json.at(0) == ++index ? void(block = json.at(1).get<Kinds>()) : void()), ...);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layer, mixer, feed_forward)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Model, name, hidden, vocabulary, layers, tied_embeddings,
                                   mtp_layers, residual_streams)
// NOLINTEND(misc-use-internal-linkage)

}  // namespace podfit

namespace podfit::detail::submit {
namespace {

using Json = nlohmann::json;

template <typename Member>
constexpr bool kIsOptional = std::is_same_v<Member, std::optional<int>>;

Json model_job_json(ModelJob job) {
  job.model.name = printable(job.model.name);
  Json object;
  formats::for_each_job_key(job, [&]<typename Member>(const auto& key, const Member& member) {
    if constexpr (!kIsOptional<Member>) {
      object[std::string(key.name)] = member;
    } else if (member) {
      object[std::string(key.name)] = *member;
    }
  });
  if (object.at("model").get<Model>() != job.model)
    throw Error("internal error: the batch script would lose a part of the model");
  return object;
}

JobSpec unpacked_job(const Json& cargo) {
  if (cargo.contains("stated_job")) {
    const formats::JsonDocument document(cargo.at("stated_job").get<std::string>(), "job");
    return formats::read_job_spec(document.root());
  }
  ModelJob job;
  const Json& object = cargo.at("model_job");
  formats::for_each_job_key(job, [&]<typename Member>(const auto& key, Member& member) {
    const auto value = object.find(std::string(key.name));
    if (value == object.end()) return;
    member = value->template get<std::conditional_t<kIsOptional<Member>, int, Member>>();
  });
  return {.job = std::move(job)};
}

/// Whatever nodes Slurm gives must serve together, so none has a state or a GPU model.
Cluster bare_topology(const Cluster& cluster) {
  std::vector<Pod> pods = cluster.pods();
  for (Pod& pod : pods) {
    for (Node& node : pod.nodes) node = {node.name, node.devices, node.devices};
  }
  return {cluster.tiers(), std::move(pods)};
}

}  // namespace

std::string pack_cargo(const JobSpec& job, const Cluster& cluster, int ranks_per_host) {
  Json cargo = {{"ranks_per_host", ranks_per_host},
                {"topology", to_native_file(bare_topology(cluster))}};
  if (const auto* stated = std::get_if<Job>(&job.job)) {
    cargo["stated_job"] = formats::job_file_text(*stated);
  } else {
    cargo["model_job"] = model_job_json(std::get<ModelJob>(job.job));
  }
  return cargo.dump();
}

Order order_allocation(Solver& solver, std::string_view cargo, CallOptions options,
                       const NodeSet& allocation, const std::string& resource) {
  const Json carried = Json::parse(cargo);
  const Words only = std::exchange(options.search.rules.nodes, {});
  for (const std::string& name : allocation) {
    if (!only.empty() && std::ranges::count(only, name) == 0)
      throw NoFitError(fmt::format("Slurm gave the job {}, which --nodes does not list", name));
  }
  options.search.time_limit.reset();
  options.search.cancel = nullptr;
  options.search.backend = Backend::kCpu;
  const Survey survey = survey_text(carried.at("topology").get<std::string>());
  const auto cluster = std::make_shared<Cluster>(
      offering(survey.cluster, allocation, carried.at("ranks_per_host").get<int>()));
  const Call call = place_call(cluster, SharedJob(unpacked_job(carried)), std::move(options));
  const Reply reply = run(solver, call);
  const Job& job = call.jobs.front().settled->job;
  const Placement& placement = *reply.placement();

  Order order{.cost = requests::verify(*cluster, job, placement, reply.cost()).traffic.cost};
  for (const NodeId id : placement.nodes) order.nodes.push_back(cluster->node(id).name);
  order.launch =
      make_launch(LaunchForm::kSlurm, *cluster, placement, job.ranks, {.resource = resource}).text;
  return order;
}

}  // namespace podfit::detail::submit
