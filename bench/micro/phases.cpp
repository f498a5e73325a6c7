// Times the phases of placing one job at `normal` on the CPU.
//
//   phases CLUSTER JOB THREADS
//
// It prints each phase's least milliseconds as JSON. A race is the part of a search that a GPU can
// take, and the rest stays with the host.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <iostream>
#include <map>
#include <string>

#include "cpu/cpu_kernels.hpp"
#include "podfit/bound.hpp"
#include "podfit/call.hpp"
#include "podfit/evaluate.hpp"
#include "podfit/files.hpp"
#include "podfit/timing.hpp"
#include "report/results.hpp"
#include "requests/findings.hpp"
#include "search/policies.hpp"

namespace podfit::detail {
namespace {

using Phases = std::map<std::string, double>;

/// Adds the time that `work` takes to `milliseconds`.
auto timed(double& milliseconds, const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  auto result = work();
  milliseconds +=
      std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  return result;
}

class RaceClock final : public Kernels {
 public:
  RaceClock(ThreadPool& pool, double& milliseconds)
      : inner_(cpu::make_tuned_kernels(pool)), milliseconds_(milliseconds) {}

  void race(RaceCall& call, const Interrupt& interrupt,
            const std::function<void()>& on_progress) override {
    timed(milliseconds_, [&] {
      inner_->race(call, interrupt, on_progress);
      return call.rounds;
    });
  }

  [[nodiscard]] std::string device() const override { return inner_->device(); }
  void reserve(const KernelBounds& workload) override { inner_->reserve(workload); }
  void score(const Pricing& pricing, std::span<const int> pod_of, std::span<Cost> costs) override {
    inner_->score(pricing, pod_of, costs);
  }
  std::int64_t descend(const Pricing& pricing, std::span<int> pod_of, std::int64_t most,
                       const Interrupt& interrupt) override {
    return inner_->descend(pricing, pod_of, most, interrupt);
  }
  bool run_trials(const DenseBatchView& batch, std::span<Local> bests, std::span<TrialEnd> ends,
                  const Interrupt& interrupt) override {
    return inner_->run_trials(batch, bests, ends, interrupt);
  }
  void simulate(const RunBatch& batch, std::span<double> seconds) override {
    inner_->simulate(batch, seconds);
  }

 private:
  std::unique_ptr<Kernels> inner_;
  double& milliseconds_;
};

Phases time_phases(const char* cluster_file, const char* job_file, ThreadPool& pool) {
  Phases ms;
  const Cluster cluster = timed(ms["reading"], [&] { return read_cluster(cluster_file); });
  const Call call = place_call({SharedCluster(), &cluster}, SharedJob(read_job_spec(job_file)));
  const Job& job = call.jobs.front().settled->job;

  RaceClock kernels(pool, ms["races"]);
  const SearchOptions options{.effort = Effort::kNormal};
  search::Budget budget(options);
  const Placement placement = timed(ms["host"], [&] {
    return search::apply_policy(cluster, job, options, {kernels, pool, budget}).placement;
  });
  ms["host"] -= ms["races"];

  report::Evaluated evaluated = requests::uncounted(call, placement);
  evaluated.evaluation = timed(ms["recount"], [&] { return evaluate(cluster, job, placement); });
  timed(ms["bound"], [&] { return lower_bound(cluster, job); });
  timed(ms["estimate"], [&] { return estimate_time(cluster, job, placement, {}); });
  timed(ms["printing"], [&] { return report::to_json(evaluated); });
  return ms;
}

}  // namespace
}  // namespace podfit::detail

int main(int argc, char** argv) try {
  using namespace podfit::detail;
  if (argc != 4) {
    std::cerr << "usage: phases CLUSTER JOB THREADS\n";
    return 2;
  }
  constexpr int kRepeats = 5;
  ThreadPool pool(std::stoi(argv[3]));
  Phases least;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    for (const auto& [phase, ms] : time_phases(argv[1], argv[2], pool))
      least[phase] = repeat == 0 ? ms : std::min(least[phase], ms);
  }
  std::cout << fmt::format("{}\n", least);
} catch (const std::exception& error) {
  std::cerr << "phases: " << error.what() << '\n';
  return 1;
}
