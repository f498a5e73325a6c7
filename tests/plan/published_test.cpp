#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cli/run.hpp"

namespace podfit {
namespace {

struct PublishedRun {
  std::string_view model;
  int ranks = 0;
  std::string_view device;
  std::string_view precision;
  int batch = 0;
  int seq_len = 0;
  std::string_view layout;
  double tokens_a_device_second = 0;

  [[nodiscard]] double seconds() const {
    return 1.0 * batch * seq_len / ranks / tokens_a_device_second;
  }
};

// From Megatron-Bridge's performance summaries for the containers 25.11 (four) and 26.04.01
// (three), and from the DeepSeek-V3 report's 180,000 device-hours for a trillion tokens.
constexpr std::array<PublishedRun, 8> kPublishedRuns = {{
    {"DeepSeek-V3", 256, "gb200", "bf16", 4096, 4096, "--tp 1 --cp 1 --pp 4 --vpp 4 --ep 64", 3139},
    {"Qwen3-235B-A22B", 256, "gb200", "bf16", 8192, 4096, "--tp 1 --cp 1 --pp 8 --vpp 3 --ep 32",
     4916},
    {"Llama-3.1-405B", 1024, "h100", "fp8", 512, 8192, "--tp 8 --cp 2 --pp 8 --vpp 8", 292},
    {"Llama-3.1-70B", 64, "h100", "fp8", 128, 8192, "--tp 4 --cp 1 --pp 8 --vpp 5", 1602},
    {"Llama-3.1-70B", 64, "gb200", "fp8", 256, 8192, "--tp 2 --cp 1 --pp 4 --vpp 5", 3712},
    {"Qwen3-235B-A22B", 256, "h100", "fp8", 8192, 4096, "--tp 2 --cp 1 --pp 8 --vpp 4 --ep 32",
     1712},
    {"Qwen3-30B-A3B", 16, "h100", "fp8", 1024, 4096, "--tp 1 --cp 1 --pp 1 --ep 16", 8960},
    {"DeepSeek-V3", 2048, "h800", "fp8", 15360, 4096,
     "--tp 1 --cp 1 --pp 16 --ep 64 --schedule dualpipe", 1543},
}};

class PublishedRuns : public CliTest {
 protected:
  void SetUp() override {
    CliTest::SetUp();
    for (const std::string_view preset : {"superpod", "nvl72"}) {
      output_of(fmt::format("generate --out {0} --preset {0} --occupancy 0", preset));
    }
  }

  /// All but the layout.
  static std::string flags_of(const PublishedRun& row) {
    return fmt::format(
        " --cluster {}/cluster.json --model {} --ranks {} --device {} --precision {} "
        "--global-batch {} --seq-len {} --etp 1 --effort fast ",
        row.device == "gb200" ? "nvl72" : "superpod", row.model, row.ranks, row.device,
        row.precision, row.batch, row.seq_len);
  }

  static double seconds_of(const std::string& command, const std::string& flags) {
    const detail::formats::JsonDocument result = json_of(command + flags);
    const auto estimate = command == "plan" ? result.root().at("layouts").elements()[0]
                                            : result.root().at("time_estimate");
    return estimate.at("iteration_seconds").number();
  }
};

// The sources name no dispatcher, and `plan` overlaps the experts where `place` by default does
// not.
TEST_F(PublishedRuns, AreMetHoweverOneAsks) {
  for (const std::string command : {"plan", "place"}) {
    for (const bool is_flex : {false, true}) {
      std::vector<double> factors;
      for (const PublishedRun& row : kPublishedRuns) {
        std::string flags = flags_of(row) + std::string(row.layout);
        if (is_flex)
          flags += row.device == "gb200" ? " --dispatcher hybridep" : " --dispatcher deepep";
        const double ratio = seconds_of(command, flags) / row.seconds();
        factors.push_back(std::max(ratio, 1 / ratio));
        EXPECT_LT(factors.back(), 1.5) << command << flags;
      }
      std::ranges::sort(factors);
      EXPECT_LT((factors[3] + factors[4]) / 2, 1.25) << command << ' ' << is_flex;
    }
  }
}

TEST_F(PublishedRuns, DeepSeeksOwnLayoutIsNearTheFirst) {
  const PublishedRun& row = kPublishedRuns.back();
  const std::string job = flags_of(row) + "--dispatcher deepep --dispatch-bytes 1.03125 ";
  const double own = seconds_of("plan", job + std::string(row.layout));
  EXPECT_LT(own, 1.1 * seconds_of("plan", job + "--schedule dualpipe"));
  EXPECT_LT(own, 1.1 * seconds_of("plan", job));
}

}  // namespace
}  // namespace podfit
