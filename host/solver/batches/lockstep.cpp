#include "solver/batches/lockstep.hpp"

#include <chrono>
#include <system_error>
#include <thread>
#include <utility>

#include "core/sequences.hpp"
#include "cpu/cpu_kernels.hpp"

namespace podfit::detail::solver {
namespace {

/// How often the kernel calls that wait for a launch are asked whether their searches should end.
constexpr auto kInterruptPeriod = std::chrono::milliseconds(2);

class LaneKernels final : public Kernels {
 public:
  LaneKernels(Lockstep::Lane& lane, std::string device, ThreadPool& pool)
      : lane_(lane), device_(std::move(device)), host_(cpu::make_tuned_kernels(pool)) {}

  [[nodiscard]] std::string device() const override { return device_; }

  void score(const Pricing& pricing, std::span<const int> pod_of, std::span<Cost> costs) override {
    host_->score(pricing, pod_of, costs);
  }

  std::int64_t descend(const Pricing& pricing, std::span<int> pod_of, std::int64_t most,
                       const Interrupt& interrupt) override {
    lane_.set_awaited(false);
    return host_->descend(pricing, pod_of, most, interrupt);
  }

  void race(RaceCall& call, const Interrupt& interrupt,
            const std::function<void()>& /*on_progress*/) override {
    // Another lane's interrupt ends the launch early, so that this race does not hold it up.
    while (call.rounds < call.most_rounds) {
      KernelCall kernel_call{WalkCall{&call, &interrupt}, &interrupt};
      if (!is_done(kernel_call)) return;
    }
  }

  bool run_trials(const DenseBatchView& batch, std::span<Local> bests, std::span<TrialEnd> ends,
                  const Interrupt& interrupt) override {
    KernelCall kernel_call{TrialCall{batch, bests, ends}, &interrupt};
    return is_done(kernel_call);
  }

  void simulate(const RunBatch& /*batch*/, std::span<double> /*seconds*/) override {
    throw Error("internal error: a batch has no search for circuits");
  }

 private:
  bool is_done(KernelCall& kernel_call) {
    if ((*kernel_call.interrupt)()) return false;
    lane_.send(kernel_call);
    if (kernel_call.error) std::rethrow_exception(kernel_call.error);
    return kernel_call.status == KernelCall::Status::kDone;
  }

  Lockstep::Lane& lane_;
  std::string device_;
  std::unique_ptr<Kernels> host_;
};

}  // namespace

std::unique_ptr<Kernels> Lockstep::Lane::kernels(ThreadPool& pool) {
  return std::make_unique<LaneKernels>(*this, owner_.gpu_pool_.device(), pool);
}

void Lockstep::Lane::send(KernelCall& kernel_call) {
  std::unique_lock lock(owner_.mutex_);
  kernel_call_ = &kernel_call;
  owner_.sent_.push_back(this);
  owner_.yield_core(*this);
  woken_.wait(lock, [&] { return has_core_; });
}

void Lockstep::Lane::set_awaited(bool is_awaited) {
  const std::scoped_lock lock(owner_.mutex_);
  owner_.await(*this, is_awaited);
}

void Lockstep::run(int lanes, const std::function<void(Lane&)>& work) {
  std::deque<Lane> places;
  for (int lane = 0; lane < lanes; ++lane) places.emplace_back(*this);
  sent_.reserve(lanes);
  std::vector<std::jthread> threads;
  threads.reserve(lanes);
  for (Lane& lane : places) {
    const std::scoped_lock lock(mutex_);
    try {
      threads.emplace_back([&] { run_lane(lane, work); });
    } catch (const std::system_error&) {
      if (threads.empty()) throw;
      break;
    }
    ++alive_;
    await(lane, true);
    wake(lane);
  }
  drive();
}

void Lockstep::run_lane(Lane& lane, const std::function<void(Lane&)>& work) {
  std::unique_lock lock(mutex_);
  lane.woken_.wait(lock, [&] { return lane.has_core_; });
  lock.unlock();
  work(lane);
  lock.lock();
  --alive_;
  yield_core(lane);
}

void Lockstep::drive() {
  std::unique_lock lock(mutex_);
  const auto is_due = [&] { return alive_ == 0 || (awaited_ == 0 && !sent_.empty()); };
  const auto resume = [&](Lane& lane) {
    await(lane, lane.kernel_call_->status != KernelCall::Status::kFailed);
    wake(lane);
  };
  while (alive_ > 0) {
    if (all_sent_.wait_for(lock, kInterruptPeriod, is_due)) {
      const std::vector<Lane*> lanes = std::exchange(sent_, {});
      lock.unlock();
      serve(lanes);
      lock.lock();
      for (Lane* lane : lanes) resume(*lane);
      continue;
    }
    std::erase_if(sent_, [&](Lane* lane) {
      if (!(*lane->kernel_call_->interrupt)()) return false;
      lane->kernel_call_->status = KernelCall::Status::kInterrupted;
      resume(*lane);
      return true;
    });
  }
}

/// Whatever goes wrong, each kernel call ends, or its lane would sleep for ever.
void Lockstep::serve(const std::vector<Lane*>& lanes) {
  try {
    gpu_pool_.serve(transformed(lanes, &Lane::kernel_call_), pool_);
  } catch (...) {
    for (const Lane* lane : lanes) lane->kernel_call_->fail(std::current_exception());
  }
}

void Lockstep::await(Lane& lane, bool is_awaited) {
  if (lane.is_awaited_ != is_awaited) awaited_ += is_awaited ? 1 : -1;
  lane.is_awaited_ = is_awaited;
  if (awaited_ == 0) all_sent_.notify_one();
}

void Lockstep::wake(Lane& lane) {
  ready_.push_back(&lane);
  hand_out_cores();
}

void Lockstep::yield_core(Lane& lane) {
  lane.has_core_ = false;
  ++free_cores_;
  hand_out_cores();
  await(lane, false);
}

void Lockstep::hand_out_cores() {
  for (; free_cores_ > 0 && !ready_.empty(); --free_cores_, ready_.pop_front()) {
    ready_.front()->has_core_ = true;
    ready_.front()->woken_.notify_one();
  }
}

}  // namespace podfit::detail::solver
