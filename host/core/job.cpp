#include "podfit/job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/saturating.hpp"
#include "core/text.hpp"
#include "podfit/error.hpp"
#include "podfit/limits.hpp"

namespace podfit {
namespace {

using namespace detail;

/// The (sender, receiver) pairs in one group.
std::int64_t pairs_in_group(Pattern pattern, std::int64_t size) {
  if (size < 2) return 0;
  switch (pattern) {
    case Pattern::kAllToAll:
      return size * (size - 1);
    case Pattern::kRing:
      return size;
    case Pattern::kChain:
      return 2 * (size - 1);
  }
  return 0;
}

Bytes bytes_sent(const MeshGroups& mesh, int ranks) {
  return saturating_multiply(ranks / mesh.size * pairs_in_group(mesh.pattern, mesh.size),
                             mesh.bytes);
}

Bytes bytes_sent(const ListedGroups& listed, int /*ranks*/) {
  std::int64_t pairs = 0;
  for (const auto& group : listed.groups) {
    pairs = saturating_add(pairs, pairs_in_group(listed.pattern, std::ssize(group)));
  }
  return saturating_multiply(pairs, listed.bytes);
}

Bytes bytes_sent(const Flows& flows, int /*ranks*/) {
  Bytes total = 0;
  for (const Flow& flow : flows) {
    if (flow.from != flow.to) total = saturating_add(total, flow.bytes);
  }
  return total;
}

Bytes within_limit(Bytes total, std::string_view sender) {
  if (total > kMaxCost) {
    throw InputError(
        fmt::format("{} sends 2^62 bytes or more, so its cost would overflow", sender));
  }
  return total;
}

void check_bytes(Bytes bytes) {
  if (bytes < 0) throw InputError(fmt::format("bytes cannot be negative, as {} is", bytes));
}

void check_rank(int rank, int ranks) {
  if (rank >= 0 && rank < ranks) return;
  throw InputError(fmt::format("rank {} is not among the job's ranks, 0 to {}", rank, ranks - 1));
}

void check_entry(const MeshGroups& mesh, int ranks) {
  check_bytes(mesh.bytes);
  if (mesh.size < 1 || mesh.stride < 1) {
    throw InputError(
        fmt::format("size {} and stride {} must be at least 1", mesh.size, mesh.stride));
  }
  if (ranks % (std::int64_t{mesh.size} * mesh.stride) != 0) {
    throw InputError(fmt::format("size {} times stride {} does not divide the job's {}", mesh.size,
                                 mesh.stride, counted(ranks, "rank")));
  }
}

void check_entry(const ListedGroups& listed, int ranks) {
  check_bytes(listed.bytes);
  std::vector<int> sorted;
  for (std::size_t group = 0; group < listed.groups.size(); ++group) {
    sorted = listed.groups[group];
    std::ranges::sort(sorted);
    for (const int rank : sorted) check_rank(rank, ranks);
    if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
      throw InputError(fmt::format("rank {} is in group {} twice", *twice, group));
    }
  }
}

void check_entry(const Flows& flows, int ranks) {
  for (const Flow& flow : flows) {
    check_rank(flow.from, ranks);
    check_rank(flow.to, ranks);
    check_bytes(flow.bytes);
  }
}

void check_step(const Step& step, int number, int entries) {
  const bool in_range = step.seconds >= 0 && step.seconds <= limits::kStepSeconds;  // NaN is not.
  if (!in_range) {
    throw InputError(fmt::format("seconds must be from 0 to {}, not {}",
                                 with_commas(limits::kStepSeconds), step.seconds));
  }
  if (step.send && step.seconds > 0) throw InputError("cannot have both 'send' and 'seconds'");
  if (step.send && (*step.send < 0 || *step.send >= entries)) {
    throw InputError(fmt::format("sends entry {}, but entries count from 0 and there are {}",
                                 *step.send, entries));
  }
  if (step.parts < 1) throw InputError(fmt::format("parts must be at least 1, not {}", step.parts));
  for (const int earlier : step.after) {
    if (earlier >= 0 && earlier < number) continue;
    throw InputError(
        fmt::format("is after step {}, which is no earlier step; steps count from 0", earlier));
  }
}

void check_steps(const Job& job) {
  std::vector<bool> is_sent(job.traffic.size(), job.steps.empty());
  for (int number = 0; number < std::ssize(job.steps); ++number) {
    const Step& step = job.steps[number];
    try {
      check_step(step, number, static_cast<int>(job.traffic.size()));
    } catch (const InputError& error) {
      throw InputError(fmt::format("steps[{}]: {}", number, error.what()));
    }
    if (step.send) is_sent[*step.send] = true;
  }
  for (std::size_t entry = 0; entry < is_sent.size(); ++entry) {
    if (is_sent[entry]) continue;
    throw InputError(
        fmt::format("traffic[{}] ({}): no step sends it", entry, quote(job.traffic[entry].name)));
  }
}

}  // namespace

void validate(const Job& job) {
  if (job.ranks < 1 || job.ranks > limits::kRanks) {
    throw InputError(fmt::format("ranks is {}; it must be from 1 to {}", job.ranks,
                                 with_commas(limits::kRanks)));
  }
  if (job.ranks_per_node < 0 || job.ranks_per_node > limits::kDevicesPerNode) {
    throw InputError(fmt::format("ranks_per_node is {}; it must be from 1 to {}",
                                 job.ranks_per_node, with_commas(limits::kDevicesPerNode)));
  }
  for (std::size_t entry = 0; entry < job.traffic.size(); ++entry) {
    const Traffic& traffic = job.traffic[entry];
    try {
      std::visit([&](const auto& shape) { check_entry(shape, job.ranks); }, traffic.shape);
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("traffic[{}] ({}): {}", entry, quote(traffic.name), error.what()));
    }
  }
  check_steps(job);
  static_cast<void>(total_bytes(job));
}

Bytes total_bytes(const Traffic& traffic, int ranks) {
  const auto sent = [&](const auto& shape) { return bytes_sent(shape, ranks); };
  return within_limit(std::visit(sent, traffic.shape), "traffic " + quote(traffic.name));
}

Bytes total_bytes(const Job& job) {
  Bytes total = 0;
  for (const Traffic& traffic : job.traffic) {
    total = saturating_add(total, total_bytes(traffic, job.ranks));
  }
  return within_limit(total, "the job");
}

}  // namespace podfit
