#include "workloads/generate/role_cases.hpp"

#include "core/sequences.hpp"
#include "formats/in_memory.hpp"
#include "workloads/generate/clusters.hpp"

namespace podfit::detail::workloads {
namespace {

struct RoleCase {
  std::string_view name;
  int nodes_per_pod = 0;
  std::string_view job_file;
};

constexpr RoleCase kRoleCases[] = {
    {"rl-qwen3-30b-broadcast", 8, R"({"ranks_per_node": 8, "roles": [
  {"name": "trainer", "repeat": 2, "job": {"model": "Qwen3-30B-A3B", "ranks": 64,
   "global_batch": 256, "seq_len": 4096, "parallel": {"ep": 8}}},
  {"name": "rollout", "replicas": 16, "job": {"model": "Qwen3-30B-A3B", "ranks": 4,
   "tokens": 131072, "parallel": {"tp": 4}}}],
 "links": [
  {"name": "weights", "from": "trainer", "to": "rollout", "pattern": "broadcast", "weights": 2},
  {"name": "samples", "from": "rollout", "to": "trainer", "pattern": "paired", "bytes": 16777216}]}
)"},
    {"serve-mixtral-8x22b-paired", 16, R"({"ranks_per_node": 8, "roles": [
  {"name": "prefill", "replicas": 32, "job": {"model": "Mixtral-8x22B", "ranks": 4,
   "tokens": 12000, "parallel": {"tp": 4}}},
  {"name": "decode", "replicas": 24, "job": {"model": "Mixtral-8x22B", "ranks": 8,
   "tokens": 4000, "parallel": {"tp": 8}}}],
 "links": [
  {"name": "kv", "from": "prefill", "to": "decode", "pattern": "paired", "kv_tokens": 384000}]}
)"},
    {"serve-deepseek-v3-spread", 32, R"({"ranks_per_node": 8, "roles": [
  {"name": "prefill", "replicas": 8, "job": {"model": "DeepSeek-V3", "ranks": 32,
   "tokens": 300000, "parallel": {"ep": 32}}},
  {"name": "decode", "replicas": 4, "job": {"model": "DeepSeek-V3", "ranks": 128,
   "tokens": 150000, "parallel": {"ep": 128}}}],
 "links": [
  {"name": "kv", "from": "prefill", "to": "decode", "pattern": "spread", "kv_tokens": 2400000}]}
)"},
    {"rl-qwen3-235b-relay", 16, R"({"ranks_per_node": 8, "roles": [
  {"name": "trainer", "repeat": 2, "job": {"model": "Qwen3-235B-A22B", "ranks": 512,
   "global_batch": 512, "seq_len": 4096, "parallel": {"tp": 2, "pp": 8, "ep": 16}}},
  {"name": "rollout", "replicas": 32, "job": {"model": "Qwen3-235B-A22B", "ranks": 16,
   "tokens": 131072, "parallel": {"tp": 4, "ep": 16}}}],
 "links": [
  {"name": "weights", "from": "trainer", "to": "rollout", "pattern": "relay", "weights": 2},
  {"name": "samples", "from": "rollout", "to": "trainer", "pattern": "paired", "bytes": 33554432}]}
)"}};

}  // namespace

std::vector<std::string> role_case_names() {
  return transformed(std::span(kRoleCases),
                     [](const RoleCase& one) { return std::string(one.name); });
}

GeneratedCase role_case(int index, std::uint64_t seed) {
  const RoleCase& chosen = kRoleCases[index];
  const formats::JsonDocument document(chosen.job_file, chosen.name);
  Job job = formats::read_job_spec(document.root()).to_job();
  return {.name = std::string(chosen.name),
          .cluster = generate_cluster({.nodes_per_pod = chosen.nodes_per_pod}, job, seed),
          .job = std::move(job),
          .job_file = std::string(chosen.job_file)};
}

}  // namespace podfit::detail::workloads
