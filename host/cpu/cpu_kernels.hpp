#pragma once

#include <memory>

#include "core/thread_pool.hpp"
#include "kernels/kernels.hpp"

namespace podfit::detail::cpu {

/// Plain scalar loops on one thread that price every move: the definition of the right answer.
[[nodiscard]] std::unique_ptr<Kernels> make_reference_kernels();

/// Threads, exact pruning and the widest SIMD that this CPU has. `pool` must outlive the result.
[[nodiscard]] std::unique_ptr<Kernels> make_tuned_kernels(ThreadPool& pool);

/// One of a batch's runs, for either back end.
[[nodiscard]] double simulate_run(const RunBatch& batch, int run);

}  // namespace podfit::detail::cpu
