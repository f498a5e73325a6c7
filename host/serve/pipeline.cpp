#include "serve/pipeline.hpp"

#include <algorithm>
#include <limits>

#include "serve/alarm.hpp"
#include "solver/backends.hpp"

namespace podfit::detail::serve {
namespace {

/// Enough to keep the threads busy. More would run past the slice, and be searched twice.
constexpr int kCallsPerThread = 4;
/// Of readers, and of writers. With several, one slow call holds up no other.
constexpr int kClerks = 4;
/// A body that takes more to read, by its length or its hostlists, is read anew by the one reader
/// of large ones. So it holds up no small one, and waits for memory where it would be refused.
constexpr std::int64_t kSmallReadBytes = 16 << 20;
constexpr std::int64_t kAnyBytes = std::numeric_limits<std::int64_t>::max();

int threads_of(const ServeOptions& options) {
  return options.threads > 0 ? options.threads
                             : static_cast<int>(std::thread::hardware_concurrency());
}

}  // namespace

CallPipeline::CallPipeline(const ServeOptions& options, const MemoryBudget& memory,
                           ServiceMetrics& metrics, LeaseDesk& leases)
    : options_(options),
      memory_(memory),
      metrics_(metrics),
      leases_(leases),
      most_joined_(kCallsPerThread * threads_of(options)),
      batch_solver_(options.threads),
      writers_(kClerks, [this](int, auto& calls) { write(calls.front()); }),
      large_writers_(kClerks, [this](int, auto& calls) { write(calls.front()); }),
      grantor_(1, [this](int, auto& calls) { write(calls.front()); }),
      long_lanes_(options, memory, [this](auto& call, auto& refusal) { conclude(call, refusal); }),
      batch_lane_(
          1, [this](int, auto& calls) { search_briefly(calls); },
          [this](auto& taken, auto& next) { return joins(taken, next); }),
      large_reader_(1, [this](int, auto& calls) { read(calls.front(), kAnyBytes); }),
      readers_(kClerks, [this](int, auto& calls) { read(calls.front(), kSmallReadBytes); }) {}

void CallPipeline::submit(const SharedCall& call) {
  if (unanswered_ >= options_.queue) drop_stale();
  if (++unanswered_ <= options_.queue) {
    readers_.push(call);
  } else {
    finish(call, reply_to({RefusalCode::kBusy, "the queue is full; try again"}));
  }
}

void CallPipeline::read(const SharedCall& call, std::int64_t most_bytes) {
  if (refuse_if_stale(call)) return;
  try {
    if (!call->read(options_.limits, most_bytes)) {
      large_reader_.push(call);
      return;
    }
    if (auto repeated = call->claim() ? leases_.prepare(*call) : std::nullopt) {
      finish(call, *std::move(repeated));
      return;
    }
  } catch (const std::exception&) {
    finish(call, reply_to(ServiceRefusal::from(std::current_exception())));
    return;
  }
  if (call->unsettled().empty()) {
    conclude(call);
  } else if (call->is_large() || call->asks_for_length()) {
    long_lanes_.submit(call);
  } else {
    batch_lane_.push(call);
  }
}

bool CallPipeline::joins(const std::vector<SharedCall>& taken, const SharedCall& next) const {
  std::int64_t work = next->work();
  for (const SharedCall& call : taken) work += call->work();
  return work <= kSliceWork && std::ssize(taken) < most_joined_;
}

void CallPipeline::search_briefly(std::vector<SharedCall>& calls) {
  std::erase_if(calls, [this](const SharedCall& call) { return refuse_if_stale(call); });
  if (calls.empty()) return;
  try {
    std::vector<PendingCall*> pending;
    for (const SharedCall& call : calls) {
      std::ranges::copy(call->unsettled(), std::back_inserter(pending));
    }
    metrics_.count_batch(std::ssize(pending));
    const auto alarm =
        alarm_after(kSliceSeconds, [&] { std::ranges::for_each(calls, &ServiceCall::stop); });
    search_together(batch_solver_, pending, false);
  } catch (const std::exception&) {  // The system has no thread or memory to spare.
    for (const SharedCall& call : calls)
      conclude(call, ServiceRefusal::from(std::current_exception()));
    return;
  }
  for (const SharedCall& call : calls) {
    call->unsettled().empty() ? conclude(call) : long_lanes_.submit(call);
  }
}

void CallPipeline::conclude(const SharedCall& call, const std::optional<ServiceRefusal>& refusal) {
  if (refusal) {
    finish(call, reply_to(*refusal));
  } else if (call->claim()) {
    grantor_.push(call);
  } else {
    (call->is_large() ? large_writers_ : writers_).push(call);
  }
}

void CallPipeline::write(const SharedCall& call) {
  HttpReply reply;
  try {
    log_gpu_failure(call->gpu_failure());
    if (!call->is_abandoned()) reply = call->claim() ? leases_.grant(*call) : call->reply();
  } catch (const std::exception&) {
    reply = reply_to(ServiceRefusal::from(std::current_exception()));
  }
  finish(call, std::move(reply));
}

void CallPipeline::log_gpu_failure(const std::string& failure) {
  if (failure.empty()) return;
  const std::scoped_lock lock(log_mutex_);
  if (failure == last_gpu_failure_) return;
  last_gpu_failure_ = failure;
  options_.warn(solver::fallback_warning(failure));
}

bool CallPipeline::refuse_if_stale(const SharedCall& call) {
  if (!call->is_stale(options_.limits.seconds)) return false;
  finish(call, reply_to(ServiceCall::late_refusal()));
  return true;
}

void CallPipeline::finish(const SharedCall& call, HttpReply reply) {
  --unanswered_;
  call->respond(std::move(reply));
}

ServiceLoad CallPipeline::load() const {
  return {.unanswered = unanswered_,
          .long_searches = long_lanes_.running(),
          .reserved_bytes = memory_.held(),
          .peak_reserved_bytes = memory_.peak(),
          .leases = leases_.live_leases(),
          .lease_conflicts = leases_.conflicts()};
}

}  // namespace podfit::detail::serve
