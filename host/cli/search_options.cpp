#include "cli/search_options.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>

#include "podfit/limits.hpp"

namespace podfit {
namespace {

constexpr Choice<Policy> kPolicies[] = {{"search", Policy::kSearch},
                                        {"two-stage", Policy::kTwoStage},
                                        {"best-fit", Policy::kBestFit},
                                        {"first-fit", Policy::kFirstFit},
                                        {"kueue", Policy::kKueue},
                                        {"slurm-tree", Policy::kSlurmTree},
                                        {"slurm-block", Policy::kSlurmBlock},
                                        {"arnold", Policy::kArnold}};
constexpr Choice<Effort> kEfforts[] = {{"fast", Effort::kFast},
                                       {"normal", Effort::kNormal},
                                       {"best", Effort::kBest},
                                       {"max", Effort::kMax}};
constexpr Choice<Backend> kBackends[] = {{"auto", Backend::kAuto},
                                         {"cpu", Backend::kCpu},
                                         {"cuda", Backend::kCuda},
                                         {"reference", Backend::kReference}};

template <typename Value>
std::string_view word_for(Value value, std::span<const Choice<Value>> choices) {
  return std::ranges::find(choices, value, &Choice<Value>::value)->name;
}

}  // namespace

OptionGroup search_options() {
  return {
      "Search",
      {{"effort", "NAME", "fast, normal (default), best, or max, which is sized for a GPU"},
       {"policy", "NAME",
        "search (default), two-stage, best-fit, first-fit, or another scheduler's rule: kueue, "
        "slurm-tree, slurm-block or arnold (Arnold-style)"},
       {"backend", "NAME", "auto (default), cpu, cuda or reference; all give one answer"},
       {"seed", "N", "Seed of the search (default: 0)"},
       {"threads", "N", "CPU threads (default: one for each core)"},
       {"time-limit", "SECONDS", "Search for this long, or until --effort is spent if it is given"},
       {"rounds", "N", "Stop after N rounds, which replays a timed search"},
       {"starts", "N", "Starts in each round, in place of the effort's own number"}}};
}

SearchOptions read_search_options(const Arguments& arguments) {
  constexpr std::int64_t kAny = std::numeric_limits<std::int64_t>::max();
  return {.policy = arguments.choice<Policy>("policy", kPolicies).value_or(Policy::kSearch),
          .effort = arguments.choice<Effort>("effort", kEfforts),
          .backend = arguments.choice<Backend>("backend", kBackends).value_or(Backend::kAuto),
          .seed = static_cast<std::uint64_t>(arguments.integer("seed", 0, kAny).value_or(0)),
          .time_limit = arguments.seconds("time-limit"),
          .rounds = arguments.integer("rounds", 0, kAny),
          .starts = arguments.count("starts", 1, limits::kStarts)};
}

int read_threads(const Arguments& arguments) {
  return arguments.count("threads", 0, limits::kThreads).value_or(0);
}

std::string_view option_word(Policy policy) {
  return word_for<Policy>(policy, kPolicies);
}

std::string_view option_word(Effort effort) {
  return word_for<Effort>(effort, kEfforts);
}

std::string_view option_word(Backend backend) {
  return word_for<Backend>(backend, kBackends);
}

}  // namespace podfit
