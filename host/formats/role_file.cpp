#include "formats/role_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/saturating.hpp"
#include "core/sequences.hpp"
#include "core/text.hpp"
#include "formats/native.hpp"
#include "model/ranges.hpp"
#include "podfit/limits.hpp"

namespace podfit::detail::formats {
namespace {

/// In the order of LinkPattern's enumerators.
constexpr std::string_view kLinkPatternNames[] = {"broadcast", "relay", "paired", "spread"};
constexpr std::size_t kMostRoles = 1024;

int find_role(const JsonValue& name, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, name.string());
  if (found != names.end()) return static_cast<int>(found - names.begin());
  name.fail(fmt::format("there is no role {}; {}", quote(name.string()),
                        suggest_and_list(name.string(), names)));
}

/// `user` is the value that needs it.
const Model& model_of_role(const Role& role, const JsonValue& user) {
  if (const auto* trained = std::get_if<ModelJob>(&role.job)) return trained->model;
  if (const auto* served = std::get_if<ServingJob>(&role.job)) return served->model;
  user.fail(
      fmt::format("needs a model, but role {} states its traffic; give 'bytes'", quote(role.name)));
}

Bytes read_weights(const JsonValue& value, const Model& model) {
  const double each = value.number();
  if (each <= 0 || each > model::kMostElementBytes) {
    value.fail(fmt::format("must be the bytes of one parameter, above 0 and at most {}",
                           model::kMostElementBytes));
  }
  const double bytes = each * static_cast<double>(count_parameters(model).total());
  return std::llround(std::min(bytes, static_cast<double>(kMaxCost)));
}

Bytes read_link_bytes(const JsonValue& link, const Role& from) {
  const auto bytes = link.find("bytes");
  const auto weights = link.find("weights");
  const auto tokens = link.find("kv_tokens");
  if ((bytes ? 1 : 0) + (weights ? 1 : 0) + (tokens ? 1 : 0) != 1) {
    link.fail("needs just one of 'bytes', 'weights' and 'kv_tokens'");
  }
  if (weights) return read_weights(*weights, model_of_role(from, *weights));
  if (!tokens) return link.at("bytes").integer(0, kMaxCost);
  const Model& model = model_of_role(from, *tokens);
  const Bytes all =
      saturating_multiply(tokens->integer(0, kMaxCost),
                          tokens->with_context([&] { return kv_bytes_per_token(model); }));
  if (all > kMaxCost) tokens->fail("makes 2^62 bytes or more");
  return all;
}

}  // namespace

RoleJob read_roles(const JsonValue& root,
                   const std::function<ReplicaJob(const JsonValue&)>& read_replica) {
  RoleJob job;
  const std::vector<JsonValue> roles = root.at("roles").elements();
  if (roles.empty() || roles.size() > kMostRoles) {
    root.at("roles").fail(fmt::format("must list from 1 to {} roles", with_commas(kMostRoles)));
  }
  for (const JsonValue& value : roles) {
    value.allow_keys({"name", "job", "replicas", "repeat"});
    const auto replicas = value.find("replicas");
    const auto repeat = value.find("repeat");
    Role& role = job.roles.emplace_back();
    role.name = read_name(value.at("name"));
    role.job = read_replica(value.at("job"));
    if (replicas) role.replicas = replicas->count(1, limits::kRanks);
    if (repeat) role.repeat = repeat->integer(1, kMaxCost);
  }
  const auto links = root.find("links");
  if (!links) return job;
  const auto names =
      transformed(job.roles, [](const Role& role) { return std::string_view(role.name); });
  for (const JsonValue& value : links->elements()) {
    value.allow_keys({"name", "from", "to", "pattern", "bytes", "weights", "kv_tokens"});
    RoleLink& link = job.links.emplace_back();
    link.name = read_name(value.at("name"));
    link.from = find_role(value.at("from"), names);
    link.to = find_role(value.at("to"), names);
    link.pattern = static_cast<LinkPattern>(value.at("pattern").one_of(kLinkPatternNames));
    link.bytes = read_link_bytes(value, job.roles[link.from]);
  }
  return job;
}

}  // namespace podfit::detail::formats
