// The owner of the stream and the memory. Each call is one copy in, its kernels, and one wait.

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "cuda/any_thread_gpu.cuh"
#include "cuda/cuda_kernels.hpp"
#include "cuda/launches.cuh"
#include "cuda/race_launch.cuh"
#include "cuda/simulation_launch.cuh"
#include "cuda/trial_launch.cuh"

namespace podfit::detail::gpu {
namespace {

/// Steps of a descent between two looks at whether it is done.
constexpr int kChainedSteps = 16;

/// Calls that take this much fill any GPU, so more at once would gain nothing.
constexpr std::size_t kMostRoom = std::size_t{4} << 30;

/// The height of a grid of thread blocks.
constexpr std::size_t kMostScoredAtOnce = 65535;

/// The twinned bytes of `score` or `descend`.
std::size_t problem_bytes(const Extent& problem, std::int64_t pods, int tiers, int placements) {
  return pricing_bytes(problem, pods, tiers) + Arena::bytes_for<int>(problem.tasks * placements) +
         Arena::bytes_for<Cost>(placements) + Arena::bytes_for<Descent>(1);
}

/// It is made, used and destroyed on threads whose device is its own, as `AnyThreadGpu` sees to.
class CudaKernels final : public Gpu {
 public:
  explicit CudaKernels(int device) {
    check(cudaGetDeviceProperties(&properties_, device), "to start");
    load_kernels();
    rounds_.emplace(stream_);
  }
  /// After a failure, queued work may still be using the arena.
  ~CudaKernels() override { cudaStreamSynchronize(stream_.get()); }

  [[nodiscard]] std::string device() const override { return properties_.name; }

  void reserve(const KernelBounds& most) override {
    const std::size_t problems = problem_bytes(most.problem, most.pods, most.tiers, 1);
    const Footprint races = race_footprint(most);
    const Footprint trials = TrialLaunch::footprint(most.dense, multiprocessors());
    arena_.reset(std::max({problems, races.twinned, trials.twinned}),
                 std::max({Arena::bytes_for<Swap>(kDescentBlocks), races.scratch, trials.scratch}));
  }

  void score(const Pricing& pricing, std::span<const int> pod_of, std::span<Cost> costs) override {
    const std::size_t tasks = pricing.tasks;
    const std::size_t fixed = problem_bytes({pricing.tasks, pricing.first_edge[tasks]},
                                            pricing.distance.pods, pricing.distance.tiers, 1);
    const std::size_t spare = costs.size() > 1 ? std::max(room(), fixed) - fixed : 0;
    const std::size_t fit = spare / (tasks * sizeof(int) + sizeof(Cost));
    const std::size_t most = std::clamp<std::size_t>(fit, 1, kMostScoredAtOnce);
    for (std::size_t first = 0; first < costs.size(); first += most) {
      const std::size_t count = std::min(most, costs.size() - first);
      score_at_once(pricing, pod_of.subspan(first * tasks, count * tasks),
                    costs.subspan(first, count));
    }
  }

  std::int64_t descend(const Pricing& pricing, std::span<int> pod_of, std::int64_t most,
                       const Interrupt& interrupt) override {
    Descent descent{0, most, most == 0};
    const Pricing on_device = stage(pricing, 1, Arena::bytes_for<Swap>(kDescentBlocks));
    int* device_pods = arena_.stage(pod_of.data(), pod_of.size());
    Descent* device_descent = arena_.stage(&descent, 1);
    arena_.upload(stream_);
    Swap* scratch = arena_.take<Swap>(kDescentBlocks);
    while (!descent.is_done && !interrupt()) {
      for (int step = 0; step < kChainedSteps; ++step) {
        launch_descent_step(on_device, device_pods, device_descent, scratch, stream_);
      }
      const Descent* latest = arena_.download(device_descent, 1, stream_);
      stream_.wait();
      descent = *latest;
    }
    const int* result = arena_.download(device_pods, pod_of.size(), stream_);
    stream_.wait();
    std::copy_n(result, pod_of.size(), pod_of.begin());
    return descent.swaps;
  }

  void race(RaceCall& race, const Interrupt& interrupt,
            const std::function<void()>& /*on_progress*/) override {
    WalkCall call{&race, &interrupt};
    if (!interrupt()) serve(std::array{&call}, own_thread_);
  }

  bool run_trials(const DenseBatchView& batch, std::span<Local> bests, std::span<TrialEnd> ends,
                  const Interrupt& interrupt) override {
    if (interrupt()) return false;
    TrialCall call{batch, bests, ends};
    serve(std::array{&call}, own_thread_);
    return true;
  }

  void simulate(const RunBatch& batch, std::span<double> seconds) override {
    simulate_on_device(batch, seconds, room(), arena_, stream_);
  }

  /// It follows what other programs leave free.
  [[nodiscard]] std::size_t room() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "to count its memory");
    // `prepare` may round up to twice as much.
    return std::min((free + arena_.device_bytes()) / 2, kMostRoom);
  }
  [[nodiscard]] std::size_t bytes_of(const WalkCall& call) const override {
    return RaceLaunch::footprint(call, multiprocessors()).total();
  }
  [[nodiscard]] std::size_t bytes_of(const TrialCall& call) const override {
    return TrialLaunch::footprint(call, multiprocessors()).total();
  }

  void serve(std::span<WalkCall* const> calls, ThreadPool& pool) override {
    prepare<RaceLaunch>(calls).run(pool, stream_, *rounds_);
  }
  void serve(std::span<TrialCall* const> calls, ThreadPool& pool) override {
    prepare<TrialLaunch>(calls).run(pool, stream_);
  }

 private:
  [[nodiscard]] int multiprocessors() const { return properties_.multiProcessorCount; }

  template <typename Launch, typename Call>
  Launch prepare(std::span<Call* const> calls) {
    Footprint sum;
    for (const Call* call : calls) sum += Launch::footprint(*call, multiprocessors());
    // Nothing is reserved for a batch, so its memory grows in few steps.
    if (calls.size() > 1) sum = {std::bit_ceil(sum.twinned), std::bit_ceil(sum.scratch)};
    arena_.reset(sum.twinned, sum.scratch);
    return {calls, arena_, multiprocessors()};
  }

  void score_at_once(const Pricing& pricing, std::span<const int> pod_of, std::span<Cost> costs) {
    const int placements = static_cast<int>(costs.size());
    const Pricing on_device = stage(pricing, placements, 0);
    const int* device_pods = arena_.stage(pod_of.data(), pod_of.size());
    arena_.upload(stream_);
    Cost* device_costs = arena_.take<Cost>(placements);
    launch_score(on_device, device_pods, placements, device_costs, stream_);
    const Cost* result = arena_.download(device_costs, placements, stream_);
    stream_.wait();
    std::copy_n(result, placements, costs.begin());
  }

  /// Begins a call on a whole problem.
  Pricing stage(const Pricing& pricing, int placements, std::size_t scratch_bytes) {
    const Extent extent{pricing.tasks, pricing.first_edge[pricing.tasks]};
    const Distances& distance = pricing.distance;
    arena_.reset(problem_bytes(extent, distance.pods, distance.tiers, placements), scratch_bytes);
    Pricing on_device = pricing;
    on_device.first_edge = arena_.stage(pricing.first_edge, extent.tasks + 1);
    on_device.edges = arena_.stage(pricing.edges, extent.edge_ends);
    on_device.distance.tier_costs = arena_.stage(distance.tier_costs, distance.tiers);
    on_device.distance.domains = arena_.stage(distance.domains, distance.pods * distance.tiers);
    return on_device;
  }

  cudaDeviceProp properties_{};
  ThreadPool own_thread_{1};
  Stream stream_;
  std::optional<RoundGraphs> rounds_;
  Arena arena_;
};

}  // namespace

VisibleGpus visible_gpus() {
  VisibleGpus visible;
  cudaError_t status = cudaGetDeviceCount(&visible.count);
  if (status == cudaSuccess && visible.count == 0) status = cudaErrorNoDevice;
  if (status != cudaSuccess) throw NoGpuError("there is no usable GPU: " + cause_of(status));
  check(cudaGetDevice(&visible.current), "to start");
  return visible;
}

std::unique_ptr<Gpu> open_gpu(int device) {
  return std::make_unique<AnyThreadGpu>(device,
                                        [&] { return std::make_unique<CudaKernels>(device); });
}

}  // namespace podfit::detail::gpu
