#include "solver/backends.hpp"

#include <string_view>

#include "cpu/cpu_kernels.hpp"
#include "kernels/gpu.hpp"

namespace podfit::detail::solver {
namespace {

constexpr std::string_view kTooShort = "the search is too short to gain from a GPU";
constexpr std::string_view kOtherPolicy = "only the policy 'search' gains from a GPU";

}  // namespace

std::string gpu_failure(const SearchReport& report) {
  const std::string& reason = report.backend_reason;
  return reason == kTooShort || reason == kOtherPolicy ? "" : reason;
}

std::string fallback_warning(const std::string& failure) {
  return "the CPU took over from the GPU: " + failure;
}

Backends::Backends(ThreadPool& pool, GpuLender& lender)
    : lender_(lender),
      tuned_(cpu::make_tuned_kernels(pool)),
      reference_(cpu::make_reference_kernels()),
      active_(tuned_.get()) {}

template <typename Call>
auto Backends::with_fallback(const Call& call) {
  try {
    return call();
  } catch (const DeviceError& error) {
    if (!is_on_gpu()) throw;  // it is from a progress callback
    active_ = tuned_.get();
    if (dynamic_cast<const DeviceFullError*>(&error) == nullptr) lender_.write_off();
    if (!may_fall_back_) throw;
    reason_ = error.what();
  }
  return call();
}

void Backends::choose(const SearchOptions& options, search::Budget& budget, bool gpu_pays) {
  active_ = options.backend == Backend::kReference ? reference_.get() : tuned_.get();
  may_fall_back_ = options.backend == Backend::kAuto;
  startup_ms_ = 0;
  reason_.clear();
  if (may_fall_back_ && !gpu_pays) {
    reason_ = options.policy == Policy::kSearch ? kTooShort : kOtherPolicy;
    return;
  }
  if (!may_fall_back_ && options.backend != Backend::kCuda) return;

  const auto start = search::Budget::Clock::now();
  try {
    const GpuLender::Loan loan = lender_.lend();
    active_ = loan.kernels;
    startup_ms_ = loan.startup_ms;
  } catch (const DeviceError& error) {
    if (!may_fall_back_) throw;
    reason_ = error.what();
  }
  budget.leave_out(search::Budget::Clock::now() - start);
}

void Backends::describe(SearchReport& report) const {
  report.backend = is_on_gpu() ? Backend::kCuda : Backend::kCpu;
  if (active_ == reference_.get()) report.backend = Backend::kReference;
  report.device = device();
  report.backend_reason = reason_;
  report.startup_ms = startup_ms_;
}

void Backends::reserve(const KernelBounds& workload) {
  with_fallback([&] { active_->reserve(workload); });
}

void Backends::score(const Pricing& pricing, std::span<const int> pod_of, std::span<Cost> costs) {
  with_fallback([&] { active_->score(pricing, pod_of, costs); });
}

std::int64_t Backends::descend(const Pricing& pricing, std::span<int> pod_of, std::int64_t most,
                               const Interrupt& interrupt) {
  return with_fallback([&] { return active_->descend(pricing, pod_of, most, interrupt); });
}

void Backends::race(RaceCall& call, const Interrupt& interrupt,
                    const std::function<void()>& on_progress) {
  with_fallback([&] { active_->race(call, interrupt, on_progress); });
}

bool Backends::run_trials(const DenseBatchView& batch, std::span<Local> bests,
                          std::span<TrialEnd> ends, const Interrupt& interrupt) {
  return with_fallback([&] { return active_->run_trials(batch, bests, ends, interrupt); });
}

void Backends::simulate(const RunBatch& batch, std::span<double> seconds) {
  with_fallback([&] { active_->simulate(batch, seconds); });
}

}  // namespace podfit::detail::solver
