#include <algorithm>

#include "cpu/cpu_kernels.hpp"
#include "cpu/dense_search.hpp"
#include "cpu/racer.hpp"
#include "cpu/reference_search.hpp"

namespace podfit::detail::cpu {
namespace {

Swap best_swap(const Pricing& pricing, const int* pod_of) {
  Swap best;
  for (int lower = 0; lower < pricing.tasks; ++lower) {
    for (int higher = lower + 1; higher < pricing.tasks; ++higher) {
      best = std::min(best, Swap{pricing.swap_delta(pod_of, lower, higher), lower, higher});
    }
  }
  return best;
}

class ReferenceKernels final : public Kernels {
 public:
  [[nodiscard]] std::string device() const override { return "scalar reference"; }

  void score(const Pricing& pricing, std::span<const int> pod_of, std::span<Cost> costs) override {
    for (std::size_t placement = 0; placement < costs.size(); ++placement) {
      costs[placement] = pricing.total(&pod_of[placement * pricing.tasks]);
    }
  }

  std::int64_t descend(const Pricing& pricing, std::span<int> pod_of, std::int64_t most,
                       const Interrupt& interrupt) override {
    std::int64_t swaps = 0;
    for (; swaps < most && !interrupt(); ++swaps) {
      const Swap swap = best_swap(pricing, pod_of.data());
      if (swap.delta == 0) break;
      std::swap(pod_of[swap.lower], pod_of[swap.higher]);
    }
    return swaps;
  }

  void race(RaceCall& call, const Interrupt& interrupt,
            const std::function<void()>& on_progress) override {
    racer_.run(call, interrupt, on_progress);
  }

  bool run_trials(const DenseBatchView& batch, std::span<Local> bests, std::span<TrialEnd> ends,
                  const Interrupt& interrupt) override {
    for (int trial = 0; trial < batch.extent.trials; ++trial) {
      const auto end = reference_trial(batch, trial, &bests[batch.first_of(trial)], interrupt);
      if (!end) return false;
      ends[trial] = *end;
    }
    return true;
  }

  void simulate(const RunBatch& batch, std::span<double> seconds) override {
    for (int run = 0; run < batch.run_count; ++run) seconds[run] = simulate_run(batch, run);
  }

 private:
  ThreadPool one_thread_{1};
  Racer racer_{one_thread_, [](const WindowView& view, std::uint64_t seed, WindowState& state) {
                 return ReferenceSearch(view, state.data(), seed).run(state.data());
               }};
};

}  // namespace

std::unique_ptr<Kernels> make_reference_kernels() {
  return std::make_unique<ReferenceKernels>();
}

}  // namespace podfit::detail::cpu
