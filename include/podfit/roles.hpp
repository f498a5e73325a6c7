#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "podfit/job.hpp"
#include "podfit/model.hpp"

// Jobs of several roles with traffic between them, as in docs/roles.md. Bytes count over one
// period of the user's choice.
namespace podfit {
#pragma GCC visibility push(default)

/// A model that runs forward only.
struct ServingJob {
  Model model;
  int ranks = 0;
  Parallel parallel;  ///< with no cp or vpp
  std::int64_t tokens = 0;
  double dispatch_bytes = 2;
};

/// These throw InputError for a size that is out of range or does not fit.
void validate(const ServingJob& job);
[[nodiscard]] Job derive_job(const ServingJob& job);

/// Of one token's keys and values. Throws InputError for a model whose cache is not modelled.
[[nodiscard]] Bytes kv_bytes_per_token(const Model& model);

struct Role {
  std::string name;
  std::variant<Job, ModelJob, ServingJob> job;  ///< of one replica
  int replicas = 1;
  std::int64_t repeat = 1;  ///< how often the job runs in a period
};

enum class LinkPattern : std::uint8_t {
  kBroadcast,  ///< all senders to each replica, the bytes each time
  kRelay,      ///< all senders to the first replica, then each replica to the next
  kPaired,     ///< all senders to all receivers
  kSpread,     ///< each replica to each replica, the bytes divided evenly
};

struct RoleLink {
  std::string name;
  int from = 0;  ///< in `RoleJob::roles`
  int to = 0;
  LinkPattern pattern = LinkPattern::kPaired;
  Bytes bytes = 0;
};

struct RoleJob {
  std::vector<Role> roles;
  std::vector<RoleLink> links;
};

/// The ranks and the roles of the compiled job, with no traffic. Throws InputError for a count or
/// a link out of range, and for a role that ends inside a task unless `ranks_per_node` is 0.
[[nodiscard]] Job lay_out_roles(const RoleJob& job, int ranks_per_node);

/// No fewer than the flows and the members of stated groups that compiling makes. It makes none.
[[nodiscard]] std::int64_t compiled_size(const RoleJob& job);

/// The job as ordinary traffic: each role's kinds as ROLE.KIND, then the links. Throws InputError.
[[nodiscard]] Job compile_roles(const RoleJob& job, int ranks_per_node);

#pragma GCC visibility pop
}  // namespace podfit
