#pragma once

#include <functional>
#include <memory>
#include <string>

#include "core/thread_pool.hpp"
#include "kernels/kernels.hpp"
#include "podfit/solver.hpp"
#include "search/budget.hpp"

namespace podfit::detail::solver {

/// Why a search under `Backend::kAuto` lacked or lost a GPU that it wanted. Otherwise empty.
[[nodiscard]] std::string gpu_failure(const SearchReport& report);
[[nodiscard]] std::string fallback_warning(const std::string& failure);

/// Owns the GPU's kernels that a search borrows.
class GpuLender {
 public:
  struct Loan {
    Kernels* kernels = nullptr;  ///< good for one search
    double startup_ms = 0;       ///< 0 if they were running
  };

  virtual ~GpuLender() = default;

  /// Throws DeviceError if no GPU works, and InputError if PODFIT_GPUS is wrong.
  [[nodiscard]] virtual Loan lend() = 0;

  /// What was last lent has failed, and must not be lent again.
  virtual void write_off() = 0;
};

/// Sends a search's work to the back end that its options choose. Under `Backend::kAuto`, a call
/// that fails on the GPU is made again on the CPU, where the search then stays.
class Backends final : public Kernels {
 public:
  Backends(ThreadPool& pool, GpuLender& lender);

  /// Starts the GPU if it is wanted and has not started yet; that time is not the budget's.
  /// `gpu_pays` decides for `Backend::kAuto`.
  void choose(const SearchOptions& options, search::Budget& budget, bool gpu_pays);

  /// Fills in the back end, the device, the reason and the start-up time.
  void describe(SearchReport& report) const;

  [[nodiscard]] std::string device() const override { return active_->device(); }
  void reserve(const KernelBounds& workload) override;
  void score(const Pricing& pricing, std::span<const int> pod_of, std::span<Cost> costs) override;
  std::int64_t descend(const Pricing& pricing, std::span<int> pod_of, std::int64_t most,
                       const Interrupt& interrupt) override;
  void race(RaceCall& call, const Interrupt& interrupt,
            const std::function<void()>& on_progress) override;
  bool run_trials(const DenseBatchView& batch, std::span<Local> bests, std::span<TrialEnd> ends,
                  const Interrupt& interrupt) override;
  void simulate(const RunBatch& batch, std::span<double> seconds) override;

 private:
  [[nodiscard]] bool is_on_gpu() const {
    return active_ != tuned_.get() && active_ != reference_.get();
  }

  template <typename Call>
  auto with_fallback(const Call& call);

  GpuLender& lender_;
  std::unique_ptr<Kernels> tuned_;
  std::unique_ptr<Kernels> reference_;
  Kernels* active_;
  bool may_fall_back_ = false;
  std::string reason_;
  double startup_ms_ = 0;
};

}  // namespace podfit::detail::solver
