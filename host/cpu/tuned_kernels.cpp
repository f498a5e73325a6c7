#include <atomic>

#include "cpu/cpu_kernels.hpp"
#include "cpu/dense_search.hpp"
#include "cpu/lazy_descent.hpp"
#include "cpu/racer.hpp"
#include "cpu/simd_search.hpp"

namespace podfit::detail::cpu {
namespace {

class TunedKernels final : public Kernels {
 public:
  explicit TunedKernels(ThreadPool& pool) : pool_(pool) {}

  [[nodiscard]] std::string device() const override { return simd_target(); }

  void score(const Pricing& pricing, std::span<const int> pod_of, std::span<Cost> costs) override {
    pool_.for_each(static_cast<int>(costs.size()), [&](std::size_t placement, int) {
      costs[placement] = pricing.total(&pod_of[placement * pricing.tasks]);
    });
  }

  std::int64_t descend(const Pricing& pricing, std::span<int> pod_of, std::int64_t most,
                       const Interrupt& interrupt) override {
    return lazy_descent(pricing, pod_of, most, interrupt);
  }

  void race(RaceCall& call, const Interrupt& interrupt,
            const std::function<void()>& on_progress) override {
    racer_.run(call, interrupt, on_progress);
  }

  bool run_trials(const DenseBatchView& batch, std::span<Local> bests, std::span<TrialEnd> ends,
                  const Interrupt& interrupt) override {
    std::atomic<bool> interrupted = false;
    pool_.for_each(batch.extent.trials, [&](int trial, int) {
      if (const auto end = simd_trial(batch, trial, &bests[batch.first_of(trial)], interrupt)) {
        ends[trial] = *end;
      } else {
        interrupted = true;
      }
    });
    return !interrupted;
  }

  void simulate(const RunBatch& batch, std::span<double> seconds) override {
    pool_.for_each(batch.run_count, [&](int run, int) { seconds[run] = simulate_run(batch, run); });
  }

 private:
  ThreadPool& pool_;
  Racer racer_{pool_, simd_search};
};

}  // namespace

std::unique_ptr<Kernels> make_tuned_kernels(ThreadPool& pool) {
  return std::make_unique<TunedKernels>(pool);
}

}  // namespace podfit::detail::cpu
