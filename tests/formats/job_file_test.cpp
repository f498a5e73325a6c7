#include <gmock/gmock.h>

#include <string>
#include <variant>

#include "podfit/files.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace podfit {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Not;

JobSpec spec_from(std::string_view text, const JobFlags& flags = {}) {
  return read_job_spec(TempFolder().write("job.json", text), flags);
}

std::string job_refusal(std::string_view text, const JobFlags& flags = {}) {
  return error_of([&] { return spec_from(text, flags); });
}

std::string mixtral(const std::string& more_keys = "") {
  return R"({"model": "Mixtral-8x7B", "ranks": 64, "global_batch": 128, "seq_len": 4096)" +
         (more_keys.empty() ? "" : ", " + more_keys) + "}";
}

std::string stated(const std::string& entries) {
  return R"({"ranks": 8, "traffic": [)" + entries + "]}";
}

TEST(JobFile, TrafficIsStatedAsAMeshAsGroupsOrAsEdges) {
  const Job job = spec_from(stated(R"(
      {"name": "ep", "pattern": "all-to-all", "size": 4, "stride": 2.0, "bytes": 1.5e9},
      {"name": "dp", "pattern": "ring", "groups": [[2, 0, 1], [7]], "bytes": 9007199254740993},
      {"edges": [[0, 7, 5]]})"))
                      .to_job();
  ASSERT_EQ(job.traffic.size(), 3);
  EXPECT_THAT(std::get<MeshGroups>(job.traffic[0].shape),
              FieldsAre(Pattern::kAllToAll, 4, 2, 1500000000));
  EXPECT_THAT(std::get<ListedGroups>(job.traffic[1].shape),
              FieldsAre(Pattern::kRing, ElementsAre(ElementsAre(2, 0, 1), ElementsAre(7)),
                        9007199254740993));
  EXPECT_THAT(std::get<Flows>(job.traffic[2].shape), ElementsAre(FieldsAre(0, 7, 5)));
  EXPECT_EQ(job.traffic[2].name, "traffic");
}

TEST(JobFile, BadTrafficIsRefusedWithItsPlace) {
  const std::pair<std::string, std::string> cases[] = {
      {R"({"pattern": "alltoall", "size": 2, "stride": 1, "bytes": 1})",
       "traffic[0].pattern: unknown value 'alltoall'; did you mean 'all-to-all'?"},
      {R"({"pattern": "ring", "size": -2, "stride": 1, "bytes": 1})", "traffic[0].size: must be"},
      {R"({"pattern": "ring", "size": 3, "stride": 1, "bytes": 1})",
       "traffic[0] ('traffic'): size 3"},
      {R"({"pattern": "ring", "size": 2, "bytes": 1})", "traffic[0]: the key 'stride' is missing"},
      {R"({"pattern": "ring", "size": 2, "stride": 1, "bytes": 4e18})",
       "traffic 'traffic' sends 2^62"},
      {R"({"pattern": "ring", "bytes": 1})", "traffic[0]: needs 'size' and 'stride'"},
      {R"({"pattern": "ring", "groups": [[0, 8]], "bytes": 1})",
       "traffic[0].groups[0][1]: must be"},
      {R"({"groups": [], "size": 2})", "traffic[0]: cannot have both 'groups' and 'size'"},
      {R"({"edges": [], "bytes": 2})", "traffic[0]: cannot have both 'edges' and 'bytes'"},
      {R"({"edges": [[0, 1]]})", "traffic[0].edges[0]: must be three numbers"},
      {R"({"edges": [[0, 1, 0.5]]})", "traffic[0].edges[0][2]: must be a whole number"}};
  for (const auto& [entry, message] : cases) {
    EXPECT_THAT(job_refusal(stated(entry)), HasSubstr("job.json: " + message));
  }
}

TEST(JobFile, StatedTrafficTakesOnlyTheFlagsAboutRanks) {
  EXPECT_EQ(spec_from(stated(""), {{"ranks_per_node", "2"}}).ranks_per_node(), 2);
  EXPECT_THAT(job_refusal(stated(""), {{"pp", "2"}}), HasSubstr("'pp' has no meaning"));
}

void expect_every_key_set(const JobSpec& spec) {
  EXPECT_THAT(spec.assumed, ElementsAre());
  const auto& job = std::get<ModelJob>(spec.job);
  EXPECT_EQ(job.model, *find_preset("Mixtral-8x7B"));
  EXPECT_THAT(job.parallel, FieldsAre(1, 4, 2, 2, 8, 2, "cp-tp-ep-dp-pp"));
  EXPECT_THAT(std::tie(job.ranks, job.ranks_per_node, job.global_batch, job.seq_len,
                       job.micro_batch, job.layers_per_chunk),
              FieldsAre(64, 4, 128, 4096, 2, ElementsAre(7, 9, 9, 7)));
  EXPECT_THAT(std::tie(job.dispatcher, job.dispatch_bytes, job.grad_bytes, job.zero, job.recompute,
                       job.sequence_parallel, job.mtp),
              FieldsAre(Dispatcher::kDeepEp, 1.03125, 2, 3, Recompute::kMoe, false, true));
  EXPECT_THAT(std::tie(job.schedule, job.precision, job.overlap_grad_reduce,
                       job.overlap_param_gather, job.overlap_experts),
              FieldsAre(PipelineSchedule::kZeroBubble, Precision::kFp8, false, false, true));
}

TEST(JobFile, EveryKeyOfAModelJobIsReadFromAFile) {
  expect_every_key_set(spec_from(mixtral(R"("ranks_per_node": 4, "micro_batch": 2,
      "parallel": {"tp": 1, "cp": 4, "pp": 2, "vpp": 2, "ep": 8, "etp": 2, "order": "cp-tp-ep-dp-pp"},
      "layers_per_chunk": [7, 9, 9, 7], "dispatcher": "deepep", "dispatch_bytes": 1.03125,
      "grad_bytes": 2, "zero": 3, "recompute": "moe", "sequence_parallel": false, "mtp": true,
      "schedule": "zero-bubble", "precision": "fp8", "overlap_grad_reduce": false,
      "overlap_param_gather": false, "overlap_experts": true)")));
}

TEST(JobFile, EveryKeyOfAModelJobIsAlsoAFlag) {
  const JobFlags flags = {{"model", "mixtral-8x7b"},
                          {"ranks", "64.0"},
                          {"ranks_per_node", "4"},
                          {"global_batch", "128"},
                          {"seq_len", "4096"},
                          {"tp", "1"},
                          {"cp", "4"},
                          {"pp", "2"},
                          {"vpp", "2"},
                          {"ep", "8"},
                          {"etp", "2"},
                          {"order", "cp-tp-ep-dp-pp"},
                          {"micro_batch", "2"},
                          {"layers_per_chunk", "7,9, 9,7"},
                          {"dispatcher", "deepep"},
                          {"dispatch_bytes", "1.03125"},
                          {"grad_bytes", "2"},
                          {"zero", "3"},
                          {"recompute", "moe"},
                          {"sequence_parallel", "false"},
                          {"mtp", "true"},
                          {"schedule", "zero-bubble"},
                          {"precision", "fp8"},
                          {"overlap_grad_reduce", "false"},
                          {"overlap_param_gather", "false"},
                          {"overlap_experts", "true"}};
  expect_every_key_set(read_job_spec(std::nullopt, flags));
  expect_every_key_set(spec_from(mixtral(R"("parallel": {"pp": 8}, "zero": 0)"), flags));
}

TEST(JobFile, WhatIsLeftOutIsListedAsAssumed) {
  JobSpec spec = spec_from(mixtral(R"("parallel": {"tp": 2, "pp": 2})"));
  spec.assume_ranks_per_node(4);
  spec.assume_ranks_per_node(8);
  EXPECT_EQ(spec.to_job().ranks_per_node, 4);
  for (const Assumption& expected :
       std::vector<Assumption>{{"ranks_per_node", 4},
                               {"etp", 2},
                               {"dispatcher", "alltoall"},
                               {"layers_per_chunk", std::vector{16, 16}}}) {
    EXPECT_THAT(spec.assumed, Contains(FieldsAre(expected.key, expected.value)));
  }
  EXPECT_THAT(spec.assumed, Not(Contains(Field(&Assumption::key, "tp"))));
}

TEST(JobFile, AModelsFolderIsRelativeToTheJobFile) {
  TempFolder folder;
  folder.write("jobs/tiny/config.json", R"({"model_type": "llama", "num_hidden_layers": 3,
      "hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 4, "vocab_size": 100})");
  const auto file = folder.write(
      "jobs/job.json", R"({"model": "tiny", "ranks": 2, "global_batch": 2, "seq_len": 8})");
  EXPECT_EQ(std::get<ModelJob>(read_job_spec(file).job).model.depth(), 3);
}

TEST(JobFile, ATaskIsAWholeNodeOfTheClusterByDefault) {
  const Cluster cluster({{"pod", 1}}, {{.name = "p", .nodes = {{"n", 4, 4}}}});
  EXPECT_EQ(read_job(TempFolder().write("job.json", mixtral()), cluster).ranks_per_node, 4);
}

TEST(JobFile, ABadModelJobIsRefusedWithItsPlace) {
  EXPECT_THAT(job_refusal(mixtral(R"("microbatch": 1)")), HasSubstr("did you mean 'micro_batch'?"));
  EXPECT_THAT(job_refusal(mixtral(R"("pp": 2)")), HasSubstr("'pp' belongs inside 'parallel'"));
  EXPECT_THAT(job_refusal(mixtral(R"("parallel": {"pp": -2})")),
              HasSubstr("job.json: parallel.pp: must be"));
  EXPECT_THAT(job_refusal(mixtral(R"("parallel": {"ep": 16})")),
              HasSubstr("job.json: Megatron needs ep to divide"));
  EXPECT_THAT(job_refusal(mixtral(R"("version": 2)")), HasSubstr("newer"));
  EXPECT_THAT(job_refusal(R"({"model": "Mixtral-8x7"})"),
              HasSubstr("did you mean 'Mixtral-8x7B'?"));
  EXPECT_THAT(job_refusal(R"({"model": "Kimi-K2"})"),
              HasSubstr("'ranks' is missing; add it, or pass --ranks"));
}

TEST(JobFile, ABadFlagIsRefusedByName) {
  EXPECT_EQ(job_refusal(mixtral(), {{"zero", "t\"wo"}}),
            "--zero: must be a whole number from 0 to 3, not the text 't\"wo'");
  EXPECT_THAT(job_refusal(mixtral(), {{"layers_per_chunk", "1,x"}}),
              HasSubstr("--layers-per-chunk: [1]: must be"));
  EXPECT_THAT(job_refusal(mixtral(), {{"rank", "8"}}), HasSubstr("did you mean 'ranks'?"));
}

}  // namespace
}  // namespace podfit
