#pragma once

#include <memory>
#include <string>
#include <tuple>

#include "cuda/resources.cuh"
#include "kernels/gpu.hpp"

namespace podfit::detail::gpu {

/// Lets a thread use a GPU that is not its own device, and leaves that device untouched.
class AnyThreadGpu final : public Gpu {
 public:
  template <typename Make>
  AnyThreadGpu(int device, const Make& make) : device_(device), gpu_(run_on_device(device, make)) {}

  ~AnyThreadGpu() override {
    try {
      run_on_device(device_, [&] { gpu_.reset(); });
    } catch (const std::exception&) {
      std::ignore = gpu_.release();  // to free it from here would start this thread's device
    }
  }

  [[nodiscard]] std::string device() const override { return gpu_->device(); }

  void reserve(const KernelBounds& most) override {
    run_on_device(device_, [&] { gpu_->reserve(most); });
  }
  void score(const Pricing& pricing, std::span<const int> pod_of, std::span<Cost> costs) override {
    run_on_device(device_, [&] { gpu_->score(pricing, pod_of, costs); });
  }
  std::int64_t descend(const Pricing& pricing, std::span<int> pod_of, std::int64_t most,
                       const Interrupt& interrupt) override {
    return run_on_device(device_, [&] { return gpu_->descend(pricing, pod_of, most, interrupt); });
  }
  /// Progress is for the calling thread, so none is passed on.
  void race(RaceCall& call, const Interrupt& interrupt,
            const std::function<void()>& /*on_progress*/) override {
    run_on_device(device_, [&] { gpu_->race(call, interrupt, [] {}); });
  }
  bool run_trials(const DenseBatchView& batch, std::span<Local> bests, std::span<TrialEnd> ends,
                  const Interrupt& interrupt) override {
    return run_on_device(device_, [&] { return gpu_->run_trials(batch, bests, ends, interrupt); });
  }

  void simulate(const RunBatch& batch, std::span<double> seconds) override {
    run_on_device(device_, [&] { gpu_->simulate(batch, seconds); });
  }

  [[nodiscard]] std::size_t room() const override {
    return run_on_device(device_, [&] { return gpu_->room(); });
  }
  [[nodiscard]] std::size_t bytes_of(const WalkCall& call) const override {
    return gpu_->bytes_of(call);
  }
  [[nodiscard]] std::size_t bytes_of(const TrialCall& call) const override {
    return gpu_->bytes_of(call);
  }
  void serve(std::span<WalkCall* const> calls, ThreadPool& pool) override {
    run_on_device(device_, [&] { gpu_->serve(calls, pool); });
  }
  void serve(std::span<TrialCall* const> calls, ThreadPool& pool) override {
    run_on_device(device_, [&] { gpu_->serve(calls, pool); });
  }

 private:
  int device_;
  std::unique_ptr<Gpu> gpu_;
};

}  // namespace podfit::detail::gpu
