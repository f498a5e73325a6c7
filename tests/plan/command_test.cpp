#include <fmt/format.h>

#include "cli/run.hpp"

namespace podfit {
namespace {

using namespace detail::formats;
using testing::HasSubstr;

class PlanCommand : public CliTest {
 protected:
  /// Runs each command of `text` that starts with `prompt`, and counts them.
  static int run_examples(const std::string& text, const std::string& prompt) {
    int count = 0;
    std::istringstream lines(text);
    for (std::string line, more; std::getline(lines, line);) {
      if (!line.starts_with(prompt)) continue;
      while (line.ends_with('\\') && std::getline(lines, more))
        line.replace(line.size() - 1, 1, more);
      const CommandResult outcome = run(line.substr(prompt.size()));
      EXPECT_EQ(outcome.status, 0) << line << '\n' << outcome.err;
      EXPECT_NE(outcome.out, "") << line;
      ++count;
    }
    return count;
  }

  const std::string racks = "--cluster data/clusters/nvl72.json ";
  const std::string mixtral = "plan " + racks + "--model Mixtral-8x7B --ranks 128 --cp 1 --pp 4 ";
};

TEST_F(PlanCommand, TheExamplesRun) {
  EXPECT_GE(run_examples(contents_of(source_path("docs/plan.md")), "    build/podfit "), 3);
  const std::string help = output_of("plan --help");
  EXPECT_EQ(run_examples(help.substr(help.find("Examples:")), "  podfit "), 2);
}

TEST_F(PlanCommand, GivesOneAnswerOnEveryBackEndAndThreadCount) {
  const std::string line = mixtral + "--vpp 2 --tp 2 --top 100 --format json ";
  const std::string answer = output_of(line + "--threads 1");
  EXPECT_EQ(output_of(line + "--threads 3"), answer);
  EXPECT_EQ(output_of(line + "--backend reference"), answer);
}

TEST_F(PlanCommand, FlagsFixTheirChoiceAndTheRestIsStated) {
  const JsonDocument result =
      json_of(mixtral + "--vpp 2 --dispatcher allgather --recompute full --top 100");
  for (const JsonValue& layout : result.root().at("layouts").elements()) {
    const JsonValue job = layout.at("job");
    EXPECT_EQ(job.at("parallel").at("pp").count(1), 4);
    EXPECT_EQ(job.at("dispatcher").string(), "allgather");
    EXPECT_EQ(job.at("recompute").string(), "full");
  }
  EXPECT_EQ(std::ssize(result.root().at("layouts").elements()),
            result.root().at("placed").count(2));
  EXPECT_EQ(result.root().at("assumed").at("global_batch").count(1), 512);
  EXPECT_FALSE(result.root().at("assumed").find("dispatcher"));

  const std::string table = output_of(mixtral + "--tp 1 --ep 8 --layers-per-chunk 7,9,9,7");
  EXPECT_THAT(table, HasSubstr("1 valid, 1 fit in memory, 1 placed"));
  EXPECT_THAT(table, HasSubstr("--pipeline-model-parallel-layout 'Et*7|(t*9|)*2t*7L'"));
}

TEST_F(PlanCommand, HardwareAndOverlapsChangeTheEstimate) {
  const auto seconds = [&](const std::string& flags) {
    const JsonDocument result = json_of(mixtral + "--tp 1 --vpp 2 --ep 8 " + flags);
    return result.root().at("layouts").elements()[0].at("iteration_seconds").number();
  };
  const double usual = seconds("");
  EXPECT_GT(seconds("--overlap ep=0"), usual);
  EXPECT_GT(seconds("--scale-out-rate 5"), usual);
  EXPECT_LT(seconds("--device GB200"), usual);
  EXPECT_NEAR(seconds("--overlap 1 --compute-efficiency 0.1"),
              2 * seconds("--overlap 1 --compute-efficiency 0.2"), 1e-6);
}

TEST_F(PlanCommand, EvaluateReadsWhatItSavesFromAnotherFolder) {
  folder.write("tiny/config.json", R"({"model_type": "llama", "num_hidden_layers": 7,
      "hidden_size": 512, "vocab_size": 1000, "num_attention_heads": 8, "intermediate_size": 1024})");
  const JsonDocument result =
      json_of("plan " + racks + "--model tiny --ranks 128 --top 2 --save out/best");
  int number = 0;
  for (const JsonValue& layout : result.root().at("layouts").elements()) {
    const JsonDocument evaluated = json_of(fmt::format(
        "evaluate {0}--job out/best/job-{1}.json --placement out/best/placement-{1}.json", racks,
        ++number));
    EXPECT_EQ(evaluated.root().at("cost").number(), layout.at("placement").at("cost").number());
  }
  EXPECT_EQ(number, 2);
}

TEST_F(PlanCommand, EvaluateGivesASavedLayoutTheSameTime) {
  const auto seconds = [](const JsonValue& value) {
    return value.at("iteration_seconds").number();
  };
  for (const std::string_view keys :
       {"--precision fp8", "--recompute selective --cp 2", "--overlap-grad-reduce false",
        "--schedule zero-bubble", "--schedule dualpipe", "--schedule dualpipev"}) {
    const JsonDocument planned =
        json_of(fmt::format("{}--device gb200 --save out {}", mixtral, keys));
    const JsonDocument evaluated =
        json_of("evaluate " + racks +
                "--device gb200 --job out/job-1.json --placement out/placement-1.json");
    EXPECT_EQ(seconds(evaluated.root().at("time_estimate")),
              seconds(planned.root().at("layouts").elements()[0]))
        << keys;
  }
}

TEST_F(PlanCommand, ItsFlagsReadBackAsTheSameJob) {
  const JsonDocument planned =
      json_of(mixtral + "--cp 2 --vpp 2 --precision fp8 --recompute selective --save out");
  const JsonValue layout = planned.root().at("layouts").elements()[0];
  std::string words = "--bf16";
  for (const JsonValue& word : layout.at("megatron_flags").elements())
    words += fmt::format(" '{}'", word.string());
  folder.write("args", words);
  const JsonDocument evaluated = json_of(
      "evaluate " + racks +
      "--model Mixtral-8x7B --ranks 128 --megatron-args args --placement out/placement-1.json");
  EXPECT_EQ(evaluated.root().at("time_estimate").at("iteration_seconds").number(),
            layout.at("iteration_seconds").number());
}

TEST_F(PlanCommand, TheFlagsFollowTheKeys) {
  using testing::Not;
  const std::string one = mixtral + "--tp 1 --ep 8 --vpp 2 ";
  EXPECT_THAT(output_of(one), HasSubstr("--overlap-moe-expert-parallel-comm"));
  for (const char* keys : {"--overlap-experts false", "--recompute moe", "--dispatcher allgather",
                           "--vpp 1", "--vpp 1 --pp 1 --zero 3"}) {
    EXPECT_THAT(output_of(one + keys), Not(HasSubstr("--overlap-moe"))) << keys;
  }
  EXPECT_THAT(output_of(one + "--overlap-grad-reduce false"),
              Not(testing::AnyOf(HasSubstr("--overlap-grad"), HasSubstr("--overlap-param"))));
  EXPECT_THAT(output_of(one + "--precision fp8"), HasSubstr("--fp8-recipe tensorwise"));
  EXPECT_THAT(output_of(one + "--precision fp8 --zero 0"), Not(HasSubstr("param-gather")));
  EXPECT_THAT(output_of(mixtral + "--schedule dualpipe"),
              testing::AllOf(HasSubstr("no flags, as it has no dualpipe schedule"),
                             Not(HasSubstr("--tensor"))));
}

TEST_F(PlanCommand, KeysThatDoNotGoTogetherAreRefused) {
  expect_refusal(mixtral + "--ep 8 --vpp 2 --overlap-experts true --recompute full",
                 "at most selective recomputation for overlap_experts");
  expect_refusal(mixtral + "--overlap-grad-reduce false --overlap-param-gather true",
                 "needs overlap_grad_reduce for overlap_param_gather");
  expect_refusal(mixtral + "--pp 1 --zero 2 --overlap-grad-reduce false",
                 "turns overlap_grad_reduce on");
  expect_refusal(mixtral + "--precision fp8 --device a100", "a100 has no fp8");
}

TEST_F(PlanCommand, PlaceAndEvaluateTakeNoLargePodForARackEither) {
  const std::string job =
      " --cluster data/clusters/half-occupied.json --model Mixtral-8x7B --ranks 64 "
      "--pp 4 --ep 8 --global-batch 64 --seq-len 4096 --device gb200";
  expect_refusal("place" + job, "or give --hardware");
  EXPECT_EQ(run("place" + job + " --scale-up-domain pod").status, 0);
  folder.write("placed.json", output_of("place" + job + " --hardware nvl72 --format json"));
  expect_refusal("evaluate" + job + " --placement placed.json", "or give --hardware");
}

TEST_F(PlanCommand, SavingReplacesAnEarlierPlanAndNothingElse) {
  const std::string line = mixtral + "--tp 1 --ep 8 --save out --top ";
  const auto notes = folder.write("out/job-9.json", "mine");
  output_of(line + "3");
  output_of(line + "2");
  EXPECT_TRUE(std::filesystem::exists("out/placement-2.json"));
  EXPECT_FALSE(std::filesystem::exists("out/job-3.json"));
  EXPECT_FALSE(std::filesystem::exists("out/placement-3.json"));
  EXPECT_EQ(contents_of(notes), "mine");

  const auto edited = folder.write("out/job-2.json", "edited");
  expect_refusal(line + "2", "out/job-2.json is not a file as 'plan' left it");
  expect_refusal(line + "1", "would pass for a part of this plan");
  EXPECT_EQ(contents_of(edited), "edited");
}

TEST_F(PlanCommand, TheTableHasTheNetworkAndTheVariableButNoLongListOfNodes) {
  EXPECT_THAT(output_of(mixtral + "--tp 1 --ep 8 --vpp 1 --device gb200"),
              HasSubstr("network nvl72"));
  const std::string table = output_of(
      "plan --cluster data/clusters/half-occupied.json --model DeepSeek-V3 --ranks 2048 --tp 2 "
      "--etp 1 --cp 1 --pp 16 --vpp 1 --ep 64");
  EXPECT_THAT(table, HasSubstr("export CUDA_DEVICE_MAX_CONNECTIONS=1\n"));
  EXPECT_THAT(table, HasSubstr("too many to list"));
}

TEST_F(PlanCommand, NoCommandSplitsAHybridEpGroupOverPods) {
  folder.write("two.json", R"({"devices_per_node": 4, "pods": [{"name": "a", "nodes": "a[1-3]"},
      {"name": "b", "nodes": "b1"}]})");
  folder.write("split.json", R"({"nodes": ["a1", "a2", "a3", "b1"]})");
  const std::string job =
      " --cluster two.json --model Qwen3-30B-A3B --ranks 16 --tp 1 --cp 1 --pp 2 --ep 8 "
      "--global-batch 64 --seq-len 2048 --dispatcher ";
  EXPECT_EQ(run("place" + job + "alltoall").status, 0);
  expect_refusal("place" + job + "hybridep", "--keep ep", 3);
  expect_refusal("plan" + job + "hybridep", "--keep ep", 3);
  EXPECT_EQ(run("evaluate" + job + "hybridep --placement split.json").status, 3);
  EXPECT_THAT(output_of(mixtral + "--tp 1 --ep 8 --vpp 1 --dispatcher hybridep"),
              HasSubstr("--moe-flex-dispatcher-backend hybridep"));
}

TEST_F(PlanCommand, SaysWhyNoLayoutWorks) {
  const std::string one = mixtral + "--tp 1 --vpp 1 ";
  expect_refusal(one + "--device-memory 10", "the nearest is tp 1, pp 4, ep 8 with recompute full",
                 3);
  expect_refusal(one + "--ranks 2048", "the job needs 2,048 devices", 3);
  expect_refusal(one + "--max-pods 1", "Pod", 3);
  expect_refusal(one + "--pp 3", "no layout is valid: with tp 1, pp 3, Megatron needs");
  expect_refusal(one + "--vpp 16", "64 chunks, too many for the model's 32 layers");
}

TEST_F(PlanCommand, TakesAllButTheLayoutFromAFile) {
  folder.write(
      "job.json",
      R"({"model": "Llama-3.1-8B", "ranks": 16, "global_batch": 32, "seq_len": 2048, "parallel": {"pp": 4}})");
  folder.write("job.toml", "parallelism.tensor_parallel_degree = 2");
  const std::string plan = "plan " + racks + "--tp 2 --cp 1 --pp 2 --vpp 1 --format json ";
  EXPECT_EQ(output_of(plan + "--job job.json"),
            output_of(plan + "--model Llama-3.1-8B --ranks 16 --global-batch 32 --seq-len 2048"));
  EXPECT_THAT(
      output_of("plan " + racks + "--torchtitan job.toml --model Llama-3.1-8B --ranks 16 --cp 1"),
      HasSubstr("Layout 1"));
  expect_refusal(plan + "--job data/jobs/stated.json", "'plan' needs a model");
  expect_refusal(plan + "--job job.toml", "pass it with --torchtitan");
}

TEST_F(PlanCommand, AgreesWithPlaceAboutTheDevice) {
  const std::string place = "place " + racks +
                            "--model Llama-3.1-8B --ranks 8 --pp 2 --vpp 2 --global-batch 32 "
                            "--seq-len 2048 --precision fp8";
  EXPECT_THAT(output_of(place), HasSubstr("pp 2 x dp 4, vpp 2, fp8"));
  expect_refusal(place + " --device a100", "a100 has no fp8");
  EXPECT_THAT(run("place " + racks + "--job data/jobs/stated.json --peak-tflops 10").err,
              HasSubstr("have no effect"));
}

TEST_F(PlanCommand, AMistakeIsNamed) {
  expect_refusal("plan " + racks + "--model Mixtral-8x7B", "--ranks");
  expect_refusal(mixtral + "--device h10", "--device: there is no preset 'h10'");
  expect_refusal(mixtral + "--cluster data/clusters/half-occupied.json --device gb200",
                 "or give --hardware");
  expect_refusal(mixtral + "--peak-tflops fast", "--peak-tflops: must be a number");
  expect_refusal(mixtral + "--compute-efficiency 50", "efficiency must be from 0.001 to 1");
  expect_refusal(mixtral + "--order dp-tp-pp", "Megatron's flags give the order");
  expect_refusal(mixtral + "--vpp 1 --keep epp", "no layout has traffic named 'epp'");
  expect_refusal(mixtral + "--model Llama-3.1-70B --ep 8", "has no experts");
  expect_refusal(mixtral + "--save data/jobs/stated.json/x", "--save: cannot make the folder");
}

}  // namespace
}  // namespace podfit
