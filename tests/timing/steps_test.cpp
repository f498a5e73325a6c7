#include <cmath>

#include "cli/run.hpp"
#include "core/random.hpp"
#include "core/sequences.hpp"
#include "podfit/solver.hpp"
#include "support/random_cases.hpp"
#include "timing/cases.hpp"
#include "timing/links/link_table.hpp"

namespace podfit {
namespace {

using namespace detail;
using namespace detail::timing;

/// Ranks 0, 1 and 2 are alone in their Pods, and a byte takes a second.
std::pair<double, double> time_and_bound(const std::vector<Flow>& flows, std::vector<Step> steps) {
  Job job{3, 1, {}, std::move(steps)};
  for (const auto& [from, to, bytes] : flows) {
    job.traffic.push_back({"x", Flows{{from, to, bytes * 1'000'000'000}}});
  }
  const TimeEstimate estimate =
      estimate_time(equal_pods(3, 1, 1), job, by_pod(3, 1, std::identity()), {kPlain});
  return {to_seconds(estimate.iteration), std::round(to_seconds(estimate.least) * 1e3) / 1e3};
}

TEST(Steps, ShareALinkFairlyWhileTheBoundTakesTheBestOrder) {
  const std::vector<Flow> fan = {{0, 1, 1}, {0, 2, 4}};
  EXPECT_EQ(time_and_bound(fan, {{.send = 0}, {.send = 1}}), std::pair(5., 5.));
  EXPECT_EQ(time_and_bound(fan, {{.send = 0}, {.send = 1}, {.seconds = 7, .after = {0}}}),
            std::pair(9., 8.));
  EXPECT_EQ(time_and_bound(fan, {{.send = 0}, {.seconds = 2}, {.send = 1, .after = {0, 1}}}),
            std::pair(6., 6.));
}

TEST(Steps, KeepDirectionsApartAndDivideAnEntryByParts) {
  EXPECT_EQ(time_and_bound({{0, 1, 3}, {1, 0, 3}}, {{.send = 0}, {.send = 1}}).first, 3);
  EXPECT_EQ(time_and_bound({{0, 1, 10}}, {{.send = 0, .parts = 2},
                                          {.send = 0, .parts = 3, .after = {0}},
                                          {.seconds = 9, .after = {0}}})
                .first,
            13);
  EXPECT_EQ(time_and_bound({{0, 0, 3}}, {{.send = 0}, {.seconds = 1, .after = {0}}}).first, 1);
}

LinkLoads loads_of(const std::vector<std::vector<double>>& seconds_by_link) {
  std::vector<LoadedLink> links;
  for (const std::vector<double>& row : seconds_by_link) {
    LoadedLink link;
    for (int entry = 0; entry < std::ssize(row); ++entry) {
      if (row[entry] > 0) link.loads.push_back({entry, row[entry]});
      link.seconds += row[entry];
    }
    if (link.seconds > 0) links.push_back(link);
  }
  return {links, static_cast<int>(seconds_by_link.front().size())};
}

// The definition: no link is over full, and each transfer has a full link on which none is faster.
void expect_fair(const std::vector<std::vector<double>>& seconds, const LinkLoads& loads,
                 const Sharing& sharing, const std::vector<int>& running) {
  std::vector<bool> is_held(running.size());
  for (const std::vector<double>& row : seconds) {
    std::vector<int> users = indices(running.size());
    std::erase_if(users, [&](int entry) { return running[entry] == 0 || row[entry] == 0; });
    double used = 0;
    double fastest = 0;
    for (const int entry : users) {
      used += running[entry] * sharing.speed(entry) * row[entry] / loads.alone[entry].seconds;
      fastest = std::max(fastest, sharing.speed(entry));
    }
    EXPECT_LE(used, 1 + 1e-8);
    for (const int entry : users) {
      if (used > 1 - 1e-8 && sharing.speed(entry) > fastest - 1e-8) is_held[entry] = true;
    }
  }
  for (std::size_t entry = 0; entry < running.size(); ++entry) {
    EXPECT_TRUE(running[entry] == 0 || is_held[entry]);
  }
}

TEST(Sharing, IsMaxMinFairAsTransfersComeAndGo) {
  constexpr int kEntries = 6;
  for (int seed = 0; seed < 50; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    std::vector seconds(8, std::vector<double>(kEntries));
    for (std::vector<double>& row : seconds) {
      for (double& load : row) load = random.one_in(2) ? 1 + random.below(5) : 0;
    }
    for (int entry = 0; entry < kEntries; ++entry) ++seconds[entry][entry];
    const LinkLoads loads = loads_of(seconds);
    const LinkTable table(loads);
    std::vector<std::byte> scratch(Sharing::bytes_for(kEntries, table.view().links));
    Carver memory(scratch.data());
    Sharing sharing(memory, kEntries, table.view().links);
    sharing.take_links(table.view());
    std::vector<int> running(kEntries);
    for (int event = 0; event < 30; ++event) {
      const int changed = random.below(kEntries);
      const bool ends = running[changed] > 0 && !random.one_in(3);
      ends ? sharing.end(changed) : sharing.start(changed);
      running[changed] += ends ? -1 : 1;
      sharing.settle();
      expect_fair(seconds, loads, sharing, running);
    }
  }
}

TEST(Steps, NeverEndBeforeTheirBound) {
  Solver solver(1);
  for (int seed = 0; seed < 40; ++seed) {
    auto [cluster, job] = random_case(seed, {.tasks = 20, .pod_tasks = 5});
    Random random(seed);
    const auto entries = static_cast<int>(job.traffic.size());
    for (int number = 0; number < 8 * entries; ++number) {
      Step step = number % 2 == 0 ? Step{.send = number / 2 % entries, .parts = 1 + random.below(3)}
                                  : Step{.seconds = 1e-7 * random.below(50)};
      if (number > 0) step.after = {random.below(number)};
      job.steps.push_back(step);
    }
    const Placement placement = solver.place(cluster, job, {.policy = Policy::kFirstFit}).placement;
    const TimeEstimate estimate = estimate_time(cluster, job, placement, {kPlain});
    EXPECT_GE(estimate.iteration, estimate.least) << seed;
    EXPECT_GE(1.0001 * estimate.least + 1, estimate.bound) << seed;
  }
}

using StepFiles = CliTest;

TEST_F(StepFiles, AMistakeIsNamed) {
  const auto expect = [&](const std::string& steps, const std::string& message,
                          const std::string& flags = "") {
    folder.write("j.json",
                 R"({"ranks": 2, "traffic": [{"edges": [[0, 1, 5]]}], "steps": )" + steps + "}");
    expect_refusal("traffic --graph --job j.json" + flags, message);
  };
  expect(R"([{"send": 1}])", "j.json: steps[0]: sends entry 1");
  expect(R"([{"seconds": 1}])", "no step sends it");
  expect(R"([{"send": 0, "after": [0]}])", "steps[0]: is after step 0");
  expect(R"([{"send": 0, "seconds": 1}])", "cannot have both");
  expect(R"([{"send": 0}, {"seconds": -1}])", "steps[1]: seconds must be from 0");
  expect(R"([{"send": 0, "parts": 0}])", "steps[0].parts");
  expect(R"([{"after": []}])", "needs 'seconds' or 'send'");
  expect(R"([{"send": 0}])", "--overlap has no meaning", " --overlap 0.5");
}

}  // namespace
}  // namespace podfit
