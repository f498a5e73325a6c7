#pragma once

#include "solver/backends.hpp"
#include "solver/calls.hpp"

namespace podfit::detail::solver {

/// The threads and back ends for one search at a time.
struct Searcher {
  Searcher(int threads, GpuLender& lender) : pool(threads), backends(pool, lender) {}

  /// Checks a request, chooses a back end, answers the request and fills in the report. `gpu_pays`
  /// says whether `Backend::kAuto` should take the GPU.
  auto run(const auto& request, bool gpu_pays) {
    search::Budget budget(request.options);
    check(request);
    backends.choose(request.options, budget, gpu_pays);
    auto result = answer(request, search::SearchContext{backends, pool, budget});
    SearchReport& report = report_in(result);
    backends.describe(report);
    budget.describe(report);
    report.threads = pool.threads();
    return result;
  }

  static SearchReport& report_in(auto& result) { return result.report; }
  static SearchReport& report_in(TimedResult& result) { return result.placed.report; }

  ThreadPool pool;
  Backends backends;
};

}  // namespace podfit::detail::solver
