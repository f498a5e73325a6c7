#pragma once

#include <limits>
#include <stdexcept>

#include "core/sequences.hpp"
#include "cpu/cpu_kernels.hpp"
#include "solver/batches/batches.hpp"

namespace podfit::detail::solver {

/// What a pretended GPU can do, and has done. Each call takes one byte.
struct PretendedDevice {
  std::size_t room = 1 << 20;
  std::size_t memory = 1 << 20;
  int fails_at = std::numeric_limits<int>::max();  ///< this launch
  bool is_busy = false;                            ///< so that it cannot be opened
  int launches = 0;
  int openings = 0;  ///< that were tried
};

/// Does a GPU's work on the CPU.
class PretendedGpu final : public Gpu {
 public:
  explicit PretendedGpu(PretendedDevice& state) : state_(state) {}

  [[nodiscard]] std::string device() const override { return "pretended"; }
  void score(const Pricing& pricing, std::span<const int> pod_of, std::span<Cost> costs) override {
    launch(1);
    cpu_->score(pricing, pod_of, costs);
  }
  std::int64_t descend(const Pricing&, std::span<int>, std::int64_t, const Interrupt&) override {
    throw std::logic_error("a batch descends on the host");
  }
  void race(RaceCall& call, const Interrupt& interrupt, const std::function<void()>&) override {
    launch(1);
    cpu_->race(call, interrupt, [] {});
  }
  bool run_trials(const DenseBatchView&, std::span<Local>, std::span<TrialEnd>,
                  const Interrupt&) override {
    throw std::logic_error("a batch makes no call alone");
  }
  void simulate(const RunBatch& batch, std::span<double> seconds) override {
    launch(1);
    cpu_->simulate(batch, seconds);
  }

  [[nodiscard]] std::size_t room() const override { return state_.room; }
  [[nodiscard]] std::size_t bytes_of(const WalkCall&) const override { return 1; }
  [[nodiscard]] std::size_t bytes_of(const TrialCall&) const override { return 1; }

  void serve(std::span<WalkCall* const> calls, ThreadPool&) override {
    launch(calls.size());
    for (WalkCall* call : calls) cpu_->race(*call->race, *call->interrupt, [] {});
  }
  void serve(std::span<TrialCall* const> calls, ThreadPool&) override {
    launch(calls.size());
    for (TrialCall* call : calls) cpu_->run_trials(call->batch, call->bests, call->ends, never_);
  }

 private:
  void launch(std::size_t bytes) {
    if (bytes > state_.memory) throw DeviceFullError("it is full");
    if (++state_.launches == state_.fails_at) throw DeviceError("it broke");
  }

  PretendedDevice& state_;
  ThreadPool pool_{1};
  std::unique_ptr<Kernels> cpu_ = cpu::make_tuned_kernels(pool_);
  Interrupt never_ = [] { return false; };
};

/// A process on a machine with these devices, of which PODFIT_GPUS names some.
struct PretendedProcess {
  explicit PretendedProcess(std::span<PretendedDevice> devices, std::string_view names = "all")
      : source(
            [this, devices, names] {
              ++probes;
              if (devices.empty()) throw gpu::NoGpuError("there is none");
              return devices_named(names, {.count = static_cast<int>(devices.size())});
            },
            [devices](int number) {
              ++devices[number].openings;
              if (devices[number].is_busy) throw DeviceError("it is busy");
              return std::make_unique<PretendedGpu>(devices[number]);
            }) {}

  int probes = 0;
  GpuSource source;
};

struct PretendedSolver {
  PretendedSolver(PretendedProcess& process, int threads)
      : gpu_pool(process.source), searcher(threads, gpu_pool) {}

  std::vector<Answer> run(std::span<const Request> requests) {
    return run_batch(requests, searcher, gpu_pool);
  }

  GpuPool gpu_pool;
  Searcher searcher;
};

}  // namespace podfit::detail::solver
