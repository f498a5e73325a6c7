#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "podfit/workloads.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "timing/graph/compute.hpp"
#include "timing/graph/pipeline_order.hpp"

namespace podfit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::int64_t kAnySize = 1 << 24;

Trace trace_of_sizes(const std::vector<int>& sizes, int copies = 1) {
  Trace trace{.source = "log.csv"};
  for (const int size : sizes) {
    for (int copy = 0; copy < copies; ++copy) {
      trace.jobs.push_back({.line = std::ssize(trace.jobs) + 2, .devices = size});
    }
  }
  return trace;
}

Workloads assign(const Trace& trace, const JobMix& mix = {}, std::uint64_t seed = 0) {
  return assign_workloads(trace, mix, 8, kAnySize, seed);
}

Workload with_keys(int size, const JobFlags& keys) {
  Trace trace = trace_of_sizes({size});
  trace.layouts = {keys};
  trace.jobs[0].layout = 0;
  return assign(trace).kinds.at(0);
}

std::map<std::string, int> jobs_by_model(const Workloads& workloads) {
  std::map<std::string, int> counts;
  for (const int kind : workloads.of_job) ++counts[workloads.kinds.at(kind).model];
  return counts;
}

TEST(WorkloadRule, ServesEverySizeOnEveryNodeSize) {
  std::vector<int> sizes = {296, 496, 504, 1016, 1021, 4096, 35'136, 100'003};
  for (int size = 1; size <= 72; ++size) sizes.push_back(size);
  const Trace trace = trace_of_sizes(sizes, 4);
  for (const int node : {1, 4, 6, 8, 16}) {
    const Workloads workloads = assign_workloads(trace, {}, node, kAnySize, node);
    ASSERT_EQ(workloads.of_job.size(), trace.jobs.size());
    for (std::size_t index = 0; index < trace.jobs.size(); ++index) {
      const int size = trace.jobs[index].devices;
      const Workload& kind = workloads.kinds.at(workloads.of_job[index]);
      EXPECT_EQ(kind.job.ranks, size);
      EXPECT_EQ(kind.job.ranks_per_node, std::min(size, node));
      EXPECT_EQ(total_bytes(kind.job) > 0, size > 1);
      // An iteration takes seconds, whatever the size.
      const ModelJob& trained = kind.schedule.model.value();
      const auto times = detail::timing::chunk_times(
          trained, detail::model::pipeline_stages(trained).front(), kind.schedule.accelerator);
      const double seconds =
          (times.forward + times.backward) * detail::timing::PassOrder(trained).micro_batches();
      EXPECT_TRUE(seconds > 0.5 && seconds < 120)
          << kind.model << " on " << size << ": " << seconds;
    }
    for (const Workload& kind : workloads.kinds) EXPECT_NO_THROW(validate(kind.job));
  }
}

TEST(WorkloadRule, LargeJobsShareThreeKindsOfWhichTwoAreMoe) {
  std::set<std::string> kinds;
  for (const Workload& kind : assign(trace_of_sizes({2048}, 100)).kinds) {
    kinds.insert(kind.model + ": " + kind.layout);
  }
  EXPECT_THAT(kinds, ElementsAre("DeepSeek-V3: pp 16 x dp 128 with ep 64",
                                 "Kimi-K2: pp 16 x dp 128 with ep 16",
                                 "Llama-3.1-405B: tp 8 x pp 16 x dp 16"));
}

TEST(WorkloadRule, APrimeSizeIsDataParallel) {
  for (const Workload& kind : assign(trace_of_sizes({1021}, 20)).kinds) {
    EXPECT_EQ(kind.layout, "dp 1021");
  }
}

TEST(WorkloadRule, AJobsModelDependsOnlyOnTheSeedItsPositionAndItsSize) {
  Trace trace = trace_of_sizes({256}, 40);
  const Workloads first = assign(trace);
  EXPECT_NE(assign(trace, {}, 1).of_job, first.of_job);
  trace.jobs[0].devices = 7;
  trace.jobs[1].skip = Skip::kNeverRan;
  const Workloads second = assign(trace);
  for (int index = 2; index < 40; ++index) {
    EXPECT_EQ(first.kinds[first.of_job[index]].model, second.kinds[second.of_job[index]].model);
  }
}

TEST(WorkloadRule, SkippedAndOversizedJobsGetNothing) {
  Trace trace = trace_of_sizes({1, 1, 64, 65});
  trace.jobs[0].skip = Skip::kNeverRan;
  EXPECT_THAT(assign_workloads(trace, {}, 8, 64, 0).of_job, ElementsAre(-1, 0, 1, -1));
}

TEST(StatedWorkload, AWholeLayoutHasTheTrafficOfTheSameJobFile) {
  JobFlags keys = {{"model", "Mixtral-8x22B"},
                   {"tp", "2"},
                   {"pp", "4"},
                   {"vpp", "2"},
                   {"ep", "4"},
                   {"global_batch", "256"},
                   {"seq_len", "8192"},
                   {"recompute", "moe"}};
  const Workload kind = with_keys(128, keys);
  keys.insert({{"ranks", "128"}, {"ranks_per_node", "8"}});
  EXPECT_EQ(total_bytes(kind.job), total_bytes(read_job_spec(std::nullopt, keys).to_job()));
  EXPECT_EQ(kind.layout, "tp 2 x pp 4 x dp 16 with ep 4");
}

TEST(StatedWorkload, TheRuleCompletesPartOfALayout) {
  EXPECT_EQ(with_keys(504, {{"model", "deepseek-v3"}}).layout, "pp 9 x dp 56 with ep 8");
  EXPECT_EQ(with_keys(7, {{"model", "Llama-3.1-405B"}}).layout, "pp 7 x dp 1");
  EXPECT_EQ(with_keys(8, {{"model", "llama-3.1-8b"}}).layout, "tp 2 x dp 4");
  EXPECT_EQ(with_keys(64, {{"model", "Mixtral-8x7B"}, {"pp", "16"}}).layout,
            "pp 16 x dp 4 with ep 4");
  EXPECT_EQ(with_keys(8, {{"model", "Mixtral-8x7B"}, {"vpp", "2"}}).layout,
            "pp 2 x dp 4 with ep 4");
  EXPECT_EQ(with_keys(8, {{"model", "Mixtral-8x7B"}, {"layers_per_chunk", "17,15"}}).layout,
            "pp 2 x dp 4 with ep 4");
  EXPECT_EQ(with_keys(8, {{"ep", "8"}}).model, "Qwen3-30B-A3B");
  EXPECT_THAT(with_keys(256, {{"pp", "2"}}).layout, HasSubstr("pp 2 x"));
}

TEST(StatedWorkload, AStatedBatchIsSplitEvenly) {
  // The usual pp 16 would leave 128 replicas for 64 sequences.
  EXPECT_EQ(with_keys(2048, {{"model", "DeepSeek-V3"}, {"global_batch", "64"}}).layout,
            "pp 32 x dp 64 with ep 64");
}

TEST(StatedWorkload, AWrongLayoutNamesItsLine) {
  const auto refusal = [](const JobFlags& keys) {
    return error_of([&] { return with_keys(10, keys); });
  };
  EXPECT_THAT(refusal({{"model", "Mixtral-8x7B"}, {"pp", "4"}}),
              StartsWith("log.csv: line 2: Megatron needs tp * cp * pp to divide the ranks"));
  EXPECT_THAT(refusal({{"tp", "4"}}), StartsWith("log.csv: line 2: Megatron needs"));
  EXPECT_THAT(refusal({{"seq_len", "long"}}),
              StartsWith("log.csv: line 2: seq_len: must be a whole number"));
  EXPECT_THAT(refusal({{"model", "Mixtral-8x7"}}), HasSubstr("did you mean 'Mixtral-8x7B'"));
  EXPECT_THAT(refusal({{"ranks", "10"}}), HasSubstr("remove 'ranks'"));
}

TEST(StatedWorkload, AModelsPathStartsAtTheFileThatNamesIt) {
  TempFolder folder;
  folder.write("logs/tiny/config.json",
               R"({"model_type": "llama", "num_hidden_layers": 3, "hidden_size": 64,
                   "vocab_size": 100, "num_attention_heads": 4, "intermediate_size": 256})");
  Trace trace = trace_of_sizes({16, 16});
  trace.source = folder.path() / "logs/log.csv";
  trace.layouts = {{{"model", "tiny"}}};
  trace.jobs[0].layout = 0;
  const JobMix mix = read_mix(folder.write("mix.json", R"({"entries": [{"model": "logs/tiny"}]})"));
  const Workloads workloads = assign(trace, mix);
  EXPECT_THAT(workloads.of_job, ElementsAre(0, 0));  // Equal jobs share a kind.
  EXPECT_EQ(workloads.kinds[0].layout, "dp 16");
}

TEST(Mix, TheTraceWinsThenTheMixThenTheRule) {
  Trace trace = trace_of_sizes({64, 64, 1});
  trace.layouts = {{{"model", "Kimi-K2"}}};
  trace.jobs[0].layout = 0;
  std::vector<std::string> models;
  for (const Workload& kind : assign(trace, read_mix(source_path("data/traces/mix.json"))).kinds) {
    models.push_back(kind.model);
  }
  EXPECT_THAT(models, ElementsAre("Kimi-K2", "Qwen3-30B-A3B", "Llama-3.2-1B"));
}

TEST(Mix, WeightsShareTheJobsOfASize) {
  const JobMix mix = read_mix(source_path("data/traces/mix.json"));
  const auto counts = jobs_by_model(assign(trace_of_sizes({512}, 4000), mix));
  EXPECT_NEAR(counts.at("DeepSeek-V3"), 3000, 120);
  EXPECT_NEAR(counts.at("Llama-3.1-405B"), 1000, 120);
}

TEST(Mix, AnEntryThatDoesNotSuitAJobIsNamedWithIt) {
  const JobMix mix{.source = "mix.json",
                   .entries = {{.weight = 1000}, {.keys = {{"model", "Kimi-K2"}, {"pp", "4"}}}}};
  EXPECT_THAT(error_of([&] { return assign(trace_of_sizes({8, 10}), mix); }),
              StartsWith("mix.json: entries[1]: does not suit the job of 10 devices at log.csv: "
                         "line 3: Megatron needs"));
}

TEST(Mix, ReadsEveryKindOfValue) {
  TempFolder folder;
  const JobMix mix = read_mix(folder.write("mix.json", R"({"entries": [
      {"min_devices": 8.0, "max_devices": 64, "weight": 2, "model": "Mixtral-8x7B", "mtp": true,
       "dispatch_bytes": 1.5, "layers_per_chunk": [17, 15], "recompute": "full",
       "parallel": {"etp": 1, "order": "tp-cp-ep-dp-pp"}}]})"));
  const JobMix::Entry& entry = mix.entries.at(0);
  EXPECT_EQ(std::tuple(entry.min_devices, entry.max_devices, entry.weight), std::tuple(8, 64, 2));
  EXPECT_EQ(entry.keys, (JobFlags{{"model", "Mixtral-8x7B"},
                                  {"mtp", "true"},
                                  {"dispatch_bytes", "1.5"},
                                  {"layers_per_chunk", "17,15"},
                                  {"recompute", "full"},
                                  {"etp", "1"},
                                  {"order", "tp-cp-ep-dp-pp"}}));
  EXPECT_EQ(assign(trace_of_sizes({16}), mix).kinds.at(0).layout, "pp 2 x dp 8 with ep 8");
}

TEST(Mix, AWrongFileNamesThePlaceAndTheCause) {
  TempFolder folder;
  for (const auto& [entry, message] : std::vector<std::pair<std::string, std::string>>{
           {R"({"wieght": 2})", "did you mean 'weight'"},
           {R"({"weight": 0})", "entries[0].weight: must be a whole number from 1"},
           {R"({"min_devices": 9, "max_devices": 8})",
            "max_devices: must be a whole number from 9"},
           {R"({"pp": 4})", "belongs inside 'parallel'"},
           {R"({"parallel": {"dp": 4}})", "remove 'dp'"},
           {R"({"parallel": {"pp": "four"}})", "entries[0].parallel.pp: must be a whole number"},
           {R"({"ranks": 64})", "remove 'ranks'"},
           {R"({"model": "Kimi-K3"})", "entries[0].model: there is no file"},
           {"7", "entries[0]: must be an object"}}) {
    const auto path = folder.write("mix.json", R"({"entries": [)" + entry + "]}");
    EXPECT_THAT(error_of([&] { return read_mix(path); }),
                testing::AllOf(HasSubstr("mix.json: "), HasSubstr(message)));
  }
}

}  // namespace
}  // namespace podfit
