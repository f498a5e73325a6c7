#include "podfit/profile.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <zlib.h>

#include <string>
#include <vector>

#include "support/errors.hpp"
#include "support/files.hpp"

namespace podfit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct TracedCall {
  std::string collective = "allreduce";
  int in = 100;
  int out = 100;
  std::string members = "[0, 1]";
  int size = 2;
  std::string description = "mesh_tp";
  std::string type = "Float";
  std::string more = {};  ///< further arguments, each after a comma
};

/// The operator, and the kernel that repeats its arguments.
std::string traced(const TracedCall& call, int time = 110) {
  const std::string arguments = fmt::format(
      R"("args": {{"Collective name": "{}", "dtype": "{}", "In msg nelems": {},
      "Out msg nelems": {}, "Group size": {}, "Process Group Name": "{}", "Input Dims": [[[4]], []],
      "Process Group Description": "{}", "Process Group Ranks": "{}"{}}})",
      call.collective, call.type, call.in, call.out, call.size, call.description, call.description,
      call.members, call.more);
  return fmt::format(
      R"({{"ph": "X", "cat": "cpu_op", "name": "record_param_comms", "ts": {0}.5, "dur": 1, {1}}},
      {{"ph": "X", "cat": "kernel", "name": "ncclDevKernel", "ts": {0}.9, "dur": 1, {1}}},)",
      time, arguments);
}

/// Step N lasts from 100 N to 100 N + 90, on the CPU and again on the GPU.
std::string traced_step(int number) {
  return fmt::format(
      R"({{"cat": "user_annotation", "name": "ProfilerStep#{0}", "ts": {0}00, "dur": 90}},
      {{"cat": "gpu_user_annotation", "name": "ProfilerStep#{0}", "ts": {0}05, "dur": 90}},)",
      number);
}

std::string rank_trace(int rank, int ranks, const std::string& events,
                       const std::string& groups = "") {
  return fmt::format(R"({{"traceEvents": [{} {{"name": "Record Window End", "pid": ""}}],
      "distributedInfo": {{"rank": {}, "world_size": {}, "pg_config": [{}]}}}})",
                     events, rank, ranks, groups);
}

class Profile : public testing::Test {
 protected:
  /// With step 1 around the events.
  std::filesystem::path write(int rank, int ranks, const std::string& events,
                              const std::string& groups = "") {
    return folder.write(fmt::format("rank{}.pt.trace.json", rank),
                        rank_trace(rank, ranks, traced_step(1) + events, groups));
  }

  void write_pair(const std::string& events) {
    for (const int rank : {0, 1}) write(rank, 2, events);
  }

  [[nodiscard]] std::vector<std::string> entries(const std::filesystem::path& path = {}) const {
    constexpr std::string_view kPatterns[] = {"all", "ring", "chain"};
    std::vector<std::string> lines;
    const Job job = read_profile(path.empty() ? folder.path() : path).spec.to_job();
    for (const Traffic& traffic : job.traffic) {
      std::string& line = lines.emplace_back(traffic.name);
      if (const auto* mesh = std::get_if<MeshGroups>(&traffic.shape)) {
        line += fmt::format(" {} {}x{} {}", kPatterns[static_cast<int>(mesh->pattern)], mesh->size,
                            mesh->stride, mesh->bytes);
      } else if (const auto* listed = std::get_if<ListedGroups>(&traffic.shape)) {
        line += fmt::format(" {} {} {}", kPatterns[static_cast<int>(listed->pattern)],
                            listed->groups, listed->bytes);
      } else {
        for (const auto& [from, to, bytes] : std::get<Flows>(traffic.shape))
          line += fmt::format(" {}>{}:{}", from, to, bytes);
      }
    }
    return lines;
  }

  [[nodiscard]] std::string refusal(const std::filesystem::path& path = {}) const {
    return error_of([&] { return entries(path); });
  }

  TempFolder folder;
};

TEST_F(Profile, EachCallCountsOnceAsARingOverItsWholeBuffer) {
  for (const auto& [call, entry] : std::vector<std::pair<TracedCall, std::string>>{
           {{}, "tp ring 2x1 400"},
           {{.collective = "_allgather_base", .in = 50, .type = "BFloat16"}, "tp ring 2x1 100"},
           {{.collective = "reduce_scatter_tensor_coalesced", .out = 50}, "tp ring 2x1 200"},
           {{.collective = "broadcast", .type = "Long"}, "tp ring 2x1 400"}}) {
    write_pair(traced(call) + traced({.collective = "wait", .in = 0, .out = 0, .members = "[]"}));
    EXPECT_THAT(entries(), ElementsAre(entry));
    EXPECT_THAT(read_profile(folder.path()).warnings, IsEmpty());
  }
}

TEST_F(Profile, BytesAreTheMeanOfTheWholeSteps) {
  // One call is before the steps, one is between two, and step 3 is where the profiler stopped.
  write_pair(traced({}, 50) + traced({}) + traced({}, 195) + traced_step(2) +
             traced({.in = 300, .out = 300}, 210) + traced_step(3));
  EXPECT_THAT(entries(), ElementsAre("tp ring 2x1 800"));
}

TEST_F(Profile, EntriesAreMeshesElseGroupsElseEdges) {
  for (int rank = 0; rank < 4; ++rank) {
    const int stage = rank / 2;
    const std::string across = fmt::format("[{}, {}]", rank % 2, rank % 2 + 2);
    const std::string within = fmt::format("[{}, {}]", 2 * stage, 2 * stage + 1);
    const TracedCall send{.collective = "send",
                          .members = across,
                          .description = "PIPELINE_MODEL_PARALLEL_GROUP",
                          .more = fmt::format(R"(, "Dst Rank": {})", rank ^ 2)};
    TracedCall receive = send;
    receive.collective = "recv";
    write(rank, 4,
          traced(send) + traced(receive) +
              traced({.in = 100 << stage, .members = within, .description = "mesh_fsdp"}) +
              traced({.collective = "all_to_allv",
                      .members = within,
                      .description = "EXPERT_MODEL_PARALLEL_GROUP",
                      .more = R"(, "In split size": "[1, 3]")"}));
  }
  EXPECT_THAT(entries(), ElementsAre("dp ring [[0, 1]] 400", "dp ring [[2, 3]] 800",
                                     "pp chain 2x2 400", "ep 0>1:300 1>0:100 2>3:300 3>2:100"));
}

TEST_F(Profile, AnUnevenlySpacedGroupComesFromTheConfiguration) {
  const std::string group = R"({"pg_name": "undefined", "ranks": [0, 1, 3]})";
  const TracedCall send{.collective = "send",
                        .members = "[]",
                        .size = 3,
                        .description = "undefined",
                        .more = R"(, "Rank": 2)"};
  const std::string barrier = traced({.collective = "barrier", .in = 0, .out = 0});
  for (const int rank : {1, 2, 3}) write(rank, 4, barrier);
  write(0, 4, traced(send), group);
  EXPECT_THAT(entries(), ElementsAre("unnamed 0>3:400"));
  write(0, 4, traced(send));
  EXPECT_THAT(refusal(), HasSubstr("the group 'undefined' should list 3 ranks"));
}

TEST_F(Profile, OneFileStandsForAllRanksAndCutListsAreCompleted) {
  const auto file = write(3, 128,
                          traced({.collective = "all_to_allv",
                                  .in = 640,
                                  .members = "[1, 3, 5, ..., 127]",
                                  .size = 64,
                                  .description = "mesh_ep",
                                  .more = R"(, "In split size": "[1, 2, ..., 1]")"}));
  EXPECT_THAT(entries(file), ElementsAre("ep all 64x2 40"));
  EXPECT_THAT(read_profile(file).warnings,
              ElementsAre(HasSubstr("spread evenly"), HasSubstr("as rank 3 does")));
  write(3, 4, traced({.collective = "send", .members = "[1, 3]", .more = R"(, "Dst Rank": 1)"}));
  EXPECT_THAT(refusal(file), HasSubstr("cannot stand for the other ranks"));
}

TEST_F(Profile, AGzippedTraceIsReadAcrossBlocks) {
  std::string events = traced_step(1);
  for (int call = 0; call < 500; ++call) events += traced({});
  const std::string text = rank_trace(1, 2, events);
  gzFile file = gzopen((folder.path() / "1.json.gz").c_str(), "wb");
  gzwrite(file, text.data(), text.size());
  gzclose(file);
  folder.write("0.json", rank_trace(0, 2, events));
  EXPECT_THAT(entries(), ElementsAre("tp ring 2x1 200000"));
  std::filesystem::resize_file(folder.path() / "1.json.gz", 300);
  EXPECT_THAT(refusal(), HasSubstr("1.json.gz: byte "));
}

TEST_F(Profile, WhatATraceCannotShowIsWarnedOf) {
  const std::string events = traced({}) + R"({"name": "cudaGraphLaunch"},
      {"cat": "kernel", "name": "void deep_ep::internode::dispatch<8>"},)";
  for (const int rank : {0, 1})
    folder.write(fmt::format("{}.json", rank), rank_trace(rank, 2, events));
  EXPECT_THAT(read_profile(folder.path()).warnings,
              ElementsAre(HasSubstr("DeepEP"), HasSubstr("CUDA graphs"), HasSubstr("as one")));
}

TEST_F(Profile, TheFolderMustHoldOneRunAndEachRankOnce) {
  EXPECT_THAT(refusal(), HasSubstr("has no trace named"));
  write(0, 2, traced({}));
  EXPECT_THAT(refusal(), HasSubstr("1 of the 2 ranks, and none of rank 1"));
  write(1, 4, traced({}));
  EXPECT_THAT(refusal(), HasSubstr("rank0.pt.trace.json: its world_size is 4, not 2"));
  write(1, 2, traced({}) + traced_step(2));
  EXPECT_THAT(refusal(), HasSubstr("other profiler steps"));
  write(1, 2, traced({.in = 200}));
  EXPECT_THAT(refusal(), HasSubstr("differ on the collectives of their 'tp' group"));
  folder.write("again.json", contents_of(write(1, 2, traced({}))));
  EXPECT_THAT(refusal(), HasSubstr("rank1.pt.trace.json: is a second trace of rank 1"));
}

TEST_F(Profile, ABadTraceIsRefusedWithItsFileAndCause) {
  for (const auto& [events, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "record_shapes=True"},
           {traced({.collective = "gossip"}), "ts 110.5: the collective 'gossip' is unknown"},
           {traced({.type = "Posit"}), "the dtype 'Posit' is unknown"},
           {traced({.in = -1}), "'In msg nelems' must be a whole number"},
           {traced({.collective = "send"}), "'Dst Rank' is missing"},
           {traced({.collective = "all_to_allv", .more = R"(, "In split size": [1, 2, 3])"}),
            "3 parts for a group of 2"},
           {traced({}, 50), "no communication inside"},
           {traced({}) + R"({"name": "nccl:all_gather_into_tensor_coalesced"},)", "with no sizes"},
           {std::string(100, '['), "nested deeper"}}) {
    write_pair(events);
    EXPECT_THAT(refusal(), testing::AllOf(HasSubstr("rank0.pt.trace.json: "), HasSubstr(cause)));
  }
  EXPECT_THAT(refusal(folder.write("job", "{}")), HasSubstr("no 'traceEvents'"));
  EXPECT_THAT(refusal(folder.write("job", R"({"traceEvents": []})")), HasSubstr("distributedInfo"));
  EXPECT_THAT(refusal(folder.path() / "absent"), HasSubstr("absent: cannot be read"));
}

TEST_F(Profile, OnlyTheSizeOfATaskMayBeAdded) {
  write_pair(traced({}) + traced({.collective = "allgather_into_tensor_coalesced"}) +
             R"({"name": "nccl:all_gather_into_tensor_coalesced"},)");
  EXPECT_EQ(read_profile(folder.path(), {{"ranks_per_node", "2"}}).spec.ranks_per_node(), 2);
  EXPECT_THAT(error_of([&] { return read_profile(folder.path(), {{"tp", "2"}}); }),
              HasSubstr("--tp has no meaning"));
}

}  // namespace
}  // namespace podfit
