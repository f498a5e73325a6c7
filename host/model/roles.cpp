#include "podfit/roles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/groups.hpp"
#include "core/saturating.hpp"
#include "core/sequences.hpp"
#include "core/text.hpp"
#include "core/with_context.hpp"
#include "model/ranges.hpp"
#include "podfit/limits.hpp"

namespace podfit {
namespace {

using namespace detail;

struct RankRange {
  int first = 0;
  int count = 0;
};

RankRange whole_role(const RoleRanks& role) {
  return {role.first_rank, role.ranks};
}

RankRange replica_of(const RoleRanks& role, int replica) {
  const int size = role.ranks / role.replicas;
  return {role.first_rank + (replica * size), size};
}

/// Both sides cut the bytes into equal slices, and a sender gives a receiver their overlap.
void hand_over(Flows& flows, RankRange senders, RankRange receivers, Bytes bytes) {
  const std::int64_t a = senders.count;
  const std::int64_t b = receivers.count;
  for (int i = 0; i < a; ++i) {
    for (auto j = static_cast<int>(i * b / a); j * a < (i + 1) * b; ++j) {
      const std::int64_t overlap = std::min((i + 1) * b, (j + 1) * a) - std::max(i * b, j * a);
      flows.push_back({senders.first + i, receivers.first + j, times_ratio(bytes, overlap, a * b)});
    }
  }
}

Flows link_flows(const RoleLink& link, const RoleRanks& from, const RoleRanks& to) {
  Flows flows;
  if (link.pattern == LinkPattern::kPaired) {
    hand_over(flows, whole_role(from), whole_role(to), link.bytes);
  } else if (link.pattern == LinkPattern::kSpread) {
    const Bytes each = link.bytes / from.replicas / to.replicas;
    for (int source = 0; source < from.replicas; ++source) {
      for (int target = 0; target < to.replicas; ++target) {
        hand_over(flows, replica_of(from, source), replica_of(to, target), each);
      }
    }
  } else {
    for (int target = 0; target < to.replicas; ++target) {
      const bool is_relayed = link.pattern == LinkPattern::kRelay && target > 0;
      hand_over(flows, is_relayed ? replica_of(to, target - 1) : whole_role(from),
                replica_of(to, target), link.bytes);
    }
  }
  return flows;
}

/// A hand-over has fewer flows than ranks.
std::int64_t most_link_flows(LinkPattern pattern, const RoleRanks& from, const RoleRanks& to) {
  const std::int64_t senders = from.ranks;
  const std::int64_t receivers = to.ranks;
  if (pattern == LinkPattern::kBroadcast) return (senders * to.replicas) + receivers;
  if (pattern == LinkPattern::kSpread) return (senders * to.replicas) + (receivers * from.replicas);
  return senders + (pattern == LinkPattern::kRelay ? 2 * receivers : receivers);
}

std::int64_t listed_ranks(const Traffic& entry, int ranks) {
  if (const auto* flows = std::get_if<Flows>(&entry.shape)) return std::ssize(*flows);
  const auto* listed = std::get_if<ListedGroups>(&entry.shape);
  if (listed == nullptr) return ranks;
  std::int64_t members = 0;
  for (const std::vector<int>& group : listed->groups) {
    members += std::max<std::int64_t>(std::ssize(group), 1);
  }
  return members;
}

/// One replica's traffic over a period, on the ranks of them all.
struct Replicate {
  using Shape = decltype(Traffic::shape);

  Shape operator()(const Flows& flows) const {
    Flows all;
    for (int replica = 0; replica < role.replicas && !flows.empty(); ++replica) {
      const int first = replica_of(role, replica).first;
      for (const auto& [from, to, bytes] : flows) {
        all.push_back({first + from, first + to, saturating_multiply(bytes, repeat)});
      }
    }
    return all;
  }

  Shape operator()(const auto& groups) const {
    ListedGroups all{.pattern = groups.pattern, .bytes = saturating_multiply(groups.bytes, repeat)};
    for (int replica = 0; replica < role.replicas; ++replica) {
      const RankRange ranks = replica_of(role, replica);
      for_each_group(groups, ranks.count, [&](std::span<const int> members) {
        all.groups.push_back(transformed(members, [&](int rank) { return ranks.first + rank; }));
      });
    }
    return all;
  }

  const RoleRanks& role;
  std::int64_t repeat;
};

Job replica_job(const Role& role, int ranks_per_node) {
  if (const auto* trained = std::get_if<ModelJob>(&role.job)) {
    return derive_job(*trained, ranks_per_node);
  }
  if (const auto* served = std::get_if<ServingJob>(&role.job)) return derive_job(*served);
  validate(std::get<Job>(role.job));
  return std::get<Job>(role.job);
}

void add_role_ranks(Job& laid, const Role& role) {
  const int size = std::visit([](const auto& job) { return job.ranks; }, role.job);
  model::require_range("ranks", size, 1, limits::kRanks);
  model::require_range("replicas", role.replicas, 1, limits::kRanks);
  if (role.repeat < 1) throw InputError("repeat must be at least 1");
  if (std::int64_t{size} * role.replicas > limits::kRanks - laid.ranks) {
    throw InputError(fmt::format("takes the job past {}", counted(limits::kRanks, "rank")));
  }
  const int ranks = size * role.replicas;
  if (laid.ranks_per_node > 0 && ranks % laid.ranks_per_node != 0) {
    throw InputError(fmt::format("has {}, which ranks_per_node, {}, must divide",
                                 counted(ranks, "rank"), laid.ranks_per_node));
  }
  laid.roles.push_back({role.name, laid.ranks, ranks, role.replicas});
  laid.ranks += ranks;
}

}  // namespace

Job lay_out_roles(const RoleJob& job, int ranks_per_node) {
  if (job.roles.empty()) throw InputError("needs at least one role");
  Job laid{.ranks_per_node = ranks_per_node};
  std::set<std::string_view> names;
  for (const Role& role : job.roles) {
    if (!names.insert(role.name).second)
      throw InputError("has two roles named " + quote(role.name));
    with_context("role " + quote(role.name), [&] { add_role_ranks(laid, role); });
  }
  for (const RoleLink& link : job.links) {
    if (std::min(link.from, link.to) < 0 || std::max(link.from, link.to) >= std::ssize(job.roles)) {
      throw InputError(fmt::format("link {} joins a role that the job lacks", quote(link.name)));
    }
  }
  return laid;
}

std::int64_t compiled_size(const RoleJob& job) {
  const std::vector<RoleRanks> laid = lay_out_roles(job, 0).roles;
  std::int64_t size = 0;
  for (const Role& role : job.roles) {
    const auto* stated = std::get_if<Job>(&role.job);
    if (stated == nullptr) continue;
    for (const Traffic& entry : stated->traffic) {
      const std::int64_t each = std::max<std::int64_t>(listed_ranks(entry, stated->ranks), 1);
      size = saturating_add(size, each * role.replicas);
    }
  }
  for (const RoleLink& link : job.links) {
    size = saturating_add(size, most_link_flows(link.pattern, laid[link.from], laid[link.to]));
  }
  return size;
}

Job compile_roles(const RoleJob& job, int ranks_per_node) {
  Job compiled = lay_out_roles(job, ranks_per_node);
  if (const std::int64_t size = compiled_size(job); size > limits::kTaskPairs) {
    throw InputError(
        fmt::format("its roles and links make up to {} flows and members, and the limit is {}",
                    with_commas(size), with_commas(limits::kTaskPairs)));
  }
  for (auto ranks = compiled.roles.begin(); const Role& role : job.roles) {
    Job own =
        with_context("role " + quote(role.name), [&] { return replica_job(role, ranks_per_node); });
    for (Traffic& entry : own.traffic) {
      entry.name = role.name + '.' + entry.name;
      entry.shape = std::visit(Replicate{*ranks, role.repeat}, entry.shape);
      compiled.traffic.push_back(std::move(entry));
    }
    ranks++->entries = static_cast<int>(own.traffic.size());
  }
  for (const RoleLink& link : job.links) {
    compiled.traffic.push_back(
        {link.name, link_flows(link, compiled.roles[link.from], compiled.roles[link.to])});
  }
  validate(compiled);
  return compiled;
}

}  // namespace podfit
