#include <algorithm>
#include <atomic>
#include <type_traits>

#include "core/sequences.hpp"
#include "solver/batches/batches.hpp"
#include "solver/batches/forecast.hpp"
#include "solver/batches/lockstep.hpp"

namespace podfit::detail::solver {
namespace {

// Each lane is a thread, and holds the memory of a search.
constexpr int kMostLanes = 1024;
constexpr std::int64_t kMostTasksInLanes = 1 << 21;

Answer answer_or_error(const Request& request, const auto& run) {
  try {
    return std::visit([&](const auto& one) -> Answer { return run(one); }, request);
  } catch (...) {
    return std::current_exception();
  }
}

/// What a member of a batch has for a GPU: its lane's kernels, or the reason why there are none.
struct MemberLender final : GpuLender {
  [[nodiscard]] Loan lend() override {
    if (!kernels) std::rethrow_exception(no_gpu);
    return {kernels.get()};
  }
  void write_off() override {}  // the GPU pool has done so

  std::unique_ptr<Kernels> kernels;
  std::exception_ptr no_gpu;
};

class BatchRun {
 public:
  BatchRun(std::span<const Request> requests, Searcher& searcher, GpuPool& gpu_pool)
      : requests_(requests),
        searcher_(searcher),
        gpu_pool_(gpu_pool),
        answers_(requests.size()),
        forecasts_(transformed(requests, forecast_of_any)),
        gpu_pays_(is_batch_worth_a_gpu()) {}

  std::vector<Answer> run() && {
    // The longest go first, so that the threads end together.
    std::vector<int> order = indices(requests_.size());
    std::ranges::stable_sort(order, std::greater{}, [&](int one) { return seconds_of(one); });

    const auto wanted = [&](int one) { return wants_gpu(one); };
    auto on_cpu = order.begin();
    if (std::ranges::any_of(order, wanted) && start_gpu_pool()) {
      on_cpu = std::ranges::stable_partition(order, wanted).begin();
      run_in_lockstep({order.begin(), on_cpu});
    }
    run_in_teams({on_cpu, order.end()});
    return std::move(answers_);
  }

 private:
  [[nodiscard]] int threads() const { return searcher_.pool.threads(); }
  [[nodiscard]] double seconds_of(int one) const { return forecasts_[one].seconds; }

  [[nodiscard]] double gain_alone(std::size_t one) const {
    return gpu_gain(options_of(requests_[one]), forecasts_[one], threads());
  }

  [[nodiscard]] bool is_batch_worth_a_gpu() const {
    std::vector<Forecast> sharing;
    double gain = 0;  // of the member that has most to gain alone
    for (std::size_t one = 0; one < requests_.size(); ++one) {
      const SearchOptions& options = options_of(requests_[one]);
      if (options.backend != Backend::kAuto) continue;
      gain = std::max(gain, gain_alone(one));
      if (has_gpu_work(forecasts_[one])) sharing.push_back(forecasts_[one]);
    }
    return gpu_pool_.source().is_worth(std::max(gain, gpu_gain(sharing, threads())));
  }

  [[nodiscard]] bool wants_gpu(int one) const {
    const SearchOptions& options = options_of(requests_[one]);
    if (options.backend != Backend::kAuto) return options.backend == Backend::kCuda;
    return gpu_pays_ && (has_gpu_work(forecasts_[one]) || gain_alone(one) > 0);
  }

  bool start_gpu_pool() {
    try {
      startup_ms_ = gpu_pool_.start();
    } catch (const Error&) {
      no_gpu_ = std::current_exception();
    }
    return !no_gpu_;
  }

  void answer_one(Searcher& searcher, int one) {
    answers_[one] = answer_or_error(
        requests_[one], [&](const auto& request) { return searcher.run(request, wants_gpu(one)); });
    const auto describe = [&](auto& result) {
      if constexpr (!std::is_same_v<decltype(result), std::exception_ptr&>) {
        SearchReport& report = Searcher::report_in(result);
        report.threads = threads();
        report.startup_ms = wants_gpu(one) ? startup_ms_ : 0;
      }
    };
    std::visit(describe, answers_[one]);
  }

  void run_in_teams(std::span<const int> queue) {
    const auto seconds = transformed(queue, [&](int one) { return seconds_of(one); });
    const std::vector<int> sizes = team_sizes(seconds, threads());
    // A request that wants a GPU is here only if there is none, and learns why as it would alone.
    MemberLender refuser;
    refuser.no_gpu = no_gpu_;
    std::atomic<std::size_t> next = sizes.size();
    searcher_.pool.for_each(static_cast<int>(sizes.size()), [&](std::size_t team, int) {
      Searcher searcher(sizes[team], refuser);
      for (std::size_t at = team; at < queue.size(); at = next++) answer_one(searcher, queue[at]);
    });
  }

  [[nodiscard]] int lanes_for(std::span<const int> queue) const {
    auto sizes = transformed(queue, [&](int one) { return forecasts_[one].size; });
    std::ranges::sort(sizes, std::greater{});
    int lanes = 0;
    for (std::int64_t tasks = 0; const std::int64_t size : sizes) {
      tasks += size;
      if (lanes >= threads() && (lanes >= kMostLanes || tasks > kMostTasksInLanes)) break;
      ++lanes;
    }
    return lanes;
  }

  void run_in_lockstep(std::span<const int> queue) {
    const int lanes = lanes_for(queue);
    std::atomic<std::size_t> next = 0;
    Lockstep(gpu_pool_, searcher_.pool).run(lanes, [&](Lockstep::Lane& lane) {
      for (std::size_t at = next++; at < queue.size(); at = next++) {
        try {
          lane.set_awaited(true);
          MemberLender lender;
          Searcher searcher(std::max(1, threads() / lanes), lender);
          lender.kernels = lane.kernels(searcher.pool);
          answer_one(searcher, queue[at]);
        } catch (...) {
          answers_[queue[at]] = std::current_exception();
        }
      }
    });
  }

  std::span<const Request> requests_;
  Searcher& searcher_;
  GpuPool& gpu_pool_;
  std::vector<Answer> answers_;
  std::vector<Forecast> forecasts_;
  bool gpu_pays_;
  double startup_ms_ = 0;
  std::exception_ptr no_gpu_;
};

}  // namespace

std::vector<Answer> run_batch(std::span<const Request> requests, Searcher& searcher,
                              GpuPool& gpu_pool) {
  if (requests.size() != 1) return BatchRun(requests, searcher, gpu_pool).run();
  return {answer_or_error(requests[0], [&](const auto& request) {
    return run_alone(request, forecast_of(request), searcher, gpu_pool);
  })};
}

}  // namespace podfit::detail::solver
