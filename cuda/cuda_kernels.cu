// The owner of the stream and the memory. Each call is one copy in, its kernels, and one wait.

#include <algorithm>
#include <numeric>

#include "cuda/cuda_kernels.hpp"
#include "cuda/launches.cuh"

namespace podfit {
namespace {

/// Steps of a descent between two looks at whether it is done.
constexpr int kChainedSteps = 16;

/// Each thread block of `run_trials` needs scratch, so further trials wait for one of these.
constexpr int kTrialBlocksPerMultiprocessor = 4;

/// The twinned bytes of `score` or `descend`.
std::size_t problem_bytes(const Extent& problem, std::int64_t pods, int tiers, int placements) {
  return Arena::bytes_for<int>(problem.tasks + 1) + Arena::bytes_for<Edge>(problem.edge_ends) +
         Arena::bytes_for<Cost>(tiers) + Arena::bytes_for<int>(pods * tiers) +
         Arena::bytes_for<int>(problem.tasks * placements) + Arena::bytes_for<Cost>(placements) +
         Arena::bytes_for<Descent>(1);
}

/// The twinned bytes of `search`.
std::size_t batch_bytes(const Extent& batch, std::int64_t windows) {
  return Arena::bytes_for<Window>(windows) + Arena::bytes_for<Local>(batch.tasks * kPlanes) +
         Arena::bytes_for<std::uint16_t>(batch.tasks + windows) +
         Arena::bytes_for<WindowEdge>(batch.edge_ends) +
         Arena::bytes_for<std::int32_t>(batch.tasks * kWindowPods) +
         Arena::bytes_for<Local>(batch.tasks) + Arena::bytes_for<std::int64_t>(windows);
}

std::size_t start_bytes(std::int64_t starts, std::int64_t words) {
  return Arena::bytes_for<Finish>(starts) + Arena::bytes_for<std::uint64_t>(words);
}

/// The twinned bytes of `run_trials`.
std::size_t trial_bytes(const DenseExtent& extent) {
  return Arena::bytes_for<DenseShape>(extent.problems) + Arena::bytes_for<Cost>(extent.numbers()) +
         Arena::bytes_for<Trial>(extent.trials) + Arena::bytes_for<Local>(extent.state_bytes()) +
         Arena::bytes_for<TrialEnd>(extent.trials);
}

cudaDeviceProp open_device() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  int driver = 0;
  if (status != cudaSuccess && cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0) {
    throw DeviceError("there is no usable GPU: no NVIDIA driver is installed");
  }
  if (status != cudaSuccess || count == 0) {
    const char* cause = cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status);
    throw DeviceError(std::string("there is no usable GPU: ") + cause);
  }
  int device = 0;
  cudaDeviceProp properties{};
  check(cudaGetDevice(&device), "to start");
  check(cudaGetDeviceProperties(&properties, device), "to start");
  return properties;
}

class CudaKernels final : public Kernels {
 public:
  CudaKernels() { load_kernels(); }
  /// After a failure, queued work may still be using the arena.
  ~CudaKernels() override { cudaStreamSynchronize(stream_.get()); }

  [[nodiscard]] std::string device() const override { return properties_.name; }

  void reserve(const Workload& most) override {
    const std::size_t problems = problem_bytes(most.problem, most.pods, most.tiers, 1) +
                                 Arena::bytes_for<int>(most.batch.tasks) +
                                 Arena::bytes_for<Cost>(most.placements);
    const std::int64_t starts =
        std::max<std::int64_t>(most.windows * most.window_starts, most.round_starts);
    const std::int64_t words =
        std::max(state_words(most.batch.tasks, most.windows) * most.window_starts,
                 state_words(kWindowTasks, 1) * most.round_starts);
    arena_.reset(
        std::max({problems, batch_bytes(most.batch, most.windows), trial_bytes(most.dense)}),
        std::max({start_bytes(starts, words), Arena::bytes_for<Swap>(kDescentBlocks),
                  Arena::bytes_for<std::uint64_t>(trial_words(most.dense))}));
  }

  void score(const Pricing& pricing, std::span<const int> pod_of, std::span<Cost> costs) override {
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

  std::int64_t search(const BatchView& batch, const Extent& extent, std::span<Local> winners,
                      const Interrupt& interrupt) override {
    if (interrupt()) return -1;
    const std::int64_t starts = std::int64_t{batch.count} * batch.starts.count;
    const std::int64_t words = state_words(extent.tasks, batch.count) * batch.starts.count;
    arena_.reset(batch_bytes(extent, batch.count), start_bytes(starts, words));
    BatchView on_device = batch;
    on_device.windows = arena_.stage(batch.windows, batch.count);
    on_device.planes = arena_.stage(batch.planes, extent.tasks * kPlanes);
    on_device.first_edges = arena_.stage(batch.first_edges, extent.tasks + batch.count);
    on_device.edges = arena_.stage(batch.edges, extent.edge_ends);
    on_device.outside = arena_.stage(batch.outside, extent.tasks * kWindowPods);
    arena_.upload(stream_);

    SearchResults results;
    results.winners = arena_.take<Local>(extent.tasks);
    results.iterations = arena_.take<std::int64_t>(batch.count);
    results.finishes = arena_.take<Finish>(starts);
    results.states = arena_.take<std::uint64_t>(words);
    launch_search(on_device, results, properties_.multiProcessorCount, stream_);
    const Local* chosen = arena_.download(results.winners, extent.tasks, stream_);
    const std::int64_t* iterations = arena_.download(results.iterations, batch.count, stream_);
    stream_.wait();
    std::copy_n(chosen, extent.tasks, winners.begin());
    return std::accumulate(iterations, iterations + batch.count, std::int64_t{0});
  }

  bool run_trials(const DenseBatchView& batch, std::span<Local> bests, std::span<TrialEnd> ends,
                  const Interrupt& interrupt) override {
    if (interrupt()) return false;
    const DenseExtent& extent = batch.extent;
    arena_.reset(trial_bytes(extent), Arena::bytes_for<std::uint64_t>(trial_words(extent)));
    DenseBatchView on_device = batch;
    TrialResults results;
    on_device.shapes = arena_.stage(batch.shapes, extent.problems);
    on_device.numbers = arena_.stage(batch.numbers, extent.numbers());
    on_device.trials = arena_.stage(batch.trials, extent.trials);
    on_device.starts = results.bests = arena_.stage(batch.starts, extent.state_bytes());
    arena_.upload(stream_);

    results.ends = arena_.take<TrialEnd>(extent.trials);
    results.scratch = arena_.take<std::uint64_t>(trial_words(extent));
    launch_trials(on_device, results, trial_blocks(extent), stream_);
    const Local* states = arena_.download(results.bests, extent.state_bytes(), stream_);
    const TrialEnd* reached = arena_.download(results.ends, extent.trials, stream_);
    stream_.wait();
    std::copy_n(states, extent.state_bytes(), bests.begin());
    std::copy_n(reached, extent.trials, ends.begin());
    return true;
  }

 private:
  [[nodiscard]] int trial_blocks(const DenseExtent& extent) const {
    return std::min(extent.trials, kTrialBlocksPerMultiprocessor * properties_.multiProcessorCount);
  }

  [[nodiscard]] std::int64_t trial_words(const DenseExtent& extent) const {
    return trial_blocks(extent) * dense_words(extent);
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

  cudaDeviceProp properties_ = open_device();
  Stream stream_;
  Arena arena_;
};

}  // namespace

std::unique_ptr<Kernels> make_cuda_kernels() {
  return std::make_unique<CudaKernels>();
}

}  // namespace podfit
