#include <fmt/format.h>

#include <span>

#include "core/random.hpp"
#include "core/sequences.hpp"
#include "model/ranges.hpp"
#include "podfit/generate.hpp"
#include "workloads/generate/cut_cases.hpp"
#include "workloads/generate/lookup.hpp"
#include "workloads/generate/mixed_case.hpp"
#include "workloads/generate/optical_cases.hpp"
#include "workloads/generate/role_cases.hpp"

namespace podfit {
namespace {

using namespace detail::workloads;

/// How much room the other tenants leave, and in what pieces.
struct Tenancy {
  std::string_view name;
  int slack = 0;
  int occupancy = 0;
  int partly_free = 0;
  int ranks_per_node = 0;
};

constexpr Tenancy kRoomy{.name = "roomy", .slack = 50, .occupancy = 25};
constexpr Tenancy kTight{.name = "tight", .slack = 3, .occupancy = 40};
constexpr Tenancy kParts{
    .name = "parts", .slack = 30, .occupancy = 45, .partly_free = 50, .ranks_per_node = 2};

struct Member {
  std::string_view shape;
  int ranks = 0;
  std::string_view preset;
  int tiers = 1;
  Tenancy tenancy = kRoomy;
};

constexpr int kFanOut = 8;

constexpr Member kMoe[] = {{"mixtral-8x7b", 256, "nvl72", 1, kRoomy},
                           {"mixtral-8x22b", 512, "superpod", 1, kParts},
                           {"qwen3-235b", 1024, "superpod", 1, kTight},
                           {"deepseek-v3", 2048, "cloudmatrix384", 1, kRoomy},
                           {"qwen3-235b", 2048, "superpod", 2, kParts},
                           {"deepseek-v3", 4096, "nvl72", 2, kTight},
                           {"kimi-k2", 4096, "nvl72", 2, kRoomy},
                           {"mixtral-8x22b", 8192, "superpod", 2, kRoomy},
                           {"deepseek-v3", 8192, "cloudmatrix384", 1, kTight},
                           {"kimi-k2", 16384, "superpod", 3, kRoomy},
                           {"qwen3-235b", 16384, "cloudmatrix384", 2, kTight},
                           {"deepseek-v3", 16384, "meta-roce", 1, kRoomy},
                           {"qwen3-235b", 32768, "nvl72", 3, kRoomy},
                           {"deepseek-v3", 65536, "alibaba-hpn", 2, kRoomy}};

constexpr Member kNoGrid[] = {{"skewed-experts", 2048, "superpod", 1, kRoomy},
                              {"geometric", 2048, "superpod", 1, kRoomy},
                              {"power-law", 2048, "superpod", 1, kRoomy},
                              {"skewed-experts", 8192, "nvl72", 2, kTight},
                              {"geometric", 8192, "nvl72", 2, kTight},
                              {"power-law", 8192, "nvl72", 2, kTight},
                              {"skewed-experts", 32768, "alibaba-hpn", 2, kRoomy},
                              {"geometric", 32768, "alibaba-hpn", 2, kRoomy},
                              {"power-law", 32768, "alibaba-hpn", 2, kRoomy}};

constexpr Member kScaling[] = {{"deepseek-v3", 1024, "cloudmatrix384", 3, kRoomy},
                               {"deepseek-v3", 10'240, "cloudmatrix384", 3, kRoomy},
                               {"deepseek-v3", 102'400, "cloudmatrix384", 3, kRoomy},
                               {"deepseek-v3", 1'024'000, "cloudmatrix384", 3, kRoomy}};

struct NamedFamily {
  std::string_view name;
  std::span<const Member> members;
};

constexpr NamedFamily kFamilies[] = {{"moe", kMoe}, {"no-grid", kNoGrid}, {"scaling", kScaling}};

/// The seed draws all that there is to these cases, so they show what a fixed list would hide.
constexpr std::string_view kMixedFamily = "mixed";
constexpr int kMixedCases = 200;
constexpr std::string_view kCutFamily = "cuts";
constexpr std::string_view kOpticalFamily = "optical";

std::span<const Member> members_of(std::string_view name) {
  const NamedFamily* family = find_named(kFamilies, name);
  if (!family) refuse_unknown("family", name, family_names());
  return family->members;
}

std::string case_name(const Member& member) {
  return fmt::format("{}-{}-{}-{}", member.shape, member.ranks, member.preset, member.tenancy.name);
}

GeneratedCase case_of(const Member& member, std::uint64_t seed) {
  ClusterRecipe cluster = cluster_preset(member.preset);
  cluster.fan_outs.resize(member.tiers - 1, kFanOut);
  cluster.slack = member.tenancy.slack;
  cluster.occupancy = member.tenancy.occupancy;
  cluster.partly_free = member.tenancy.partly_free;
  return generate_case(
      cluster, {std::string(member.shape), member.ranks, member.tenancy.ranks_per_node}, seed);
}

GeneratedCase unnamed_case(std::string_view family, int index, std::uint64_t seed) {
  if (family == kMixedFamily) return mixed_case(seed);
  if (family == kCutFamily) return cut_case(index, seed);
  if (family == kOpticalFamily) return optical_case(index, seed);
  if (family == kRoleFamily) return role_case(index, seed);
  return case_of(members_of(family)[index], seed);
}

}  // namespace

std::vector<std::string_view> family_names() {
  std::vector<std::string_view> names = names_in(kFamilies);
  names.insert(names.end(), {kMixedFamily, kCutFamily, kOpticalFamily, kRoleFamily});
  return names;
}

std::vector<std::string> family_case_names(std::string_view family) {
  if (family == kCutFamily) return cut_case_names();
  if (family == kOpticalFamily) return optical_case_names();
  if (family == kRoleFamily) return role_case_names();
  if (family != kMixedFamily) return detail::transformed(members_of(family), case_name);
  return detail::transformed(detail::indices(kMixedCases), [](int index) {
    return fmt::format("{}-{:03}", kMixedFamily, index);
  });
}

GeneratedCase family_case(std::string_view family, int index, std::uint64_t seed) {
  const std::vector<std::string> names = family_case_names(family);
  detail::model::require_range("the index of a case", index, 0, static_cast<int>(names.size()) - 1);
  GeneratedCase generated = unnamed_case(family, index, detail::child_seed(seed, index));
  generated.name = names[index];
  return generated;
}

}  // namespace podfit
