#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "serve/call_reader.hpp"
#include "serve/footprint.hpp"
#include "serve/http.hpp"
#include "serve/leases/terms.hpp"

namespace podfit::detail::serve {

/// What a batch of quick searches gets.
inline constexpr double kSliceSeconds = 0.1;
/// As `SizeGuard::work` counts it: about what can be set up well within a slice.
inline constexpr std::int64_t kSliceWork = 1 << 17;

/// Throws ServiceRefusal if it is no JSON.
[[nodiscard]] std::unique_ptr<formats::JsonDocument> parse_body(std::string_view body);

/// What a request for a lease has beside its call.
struct LeaseClaim {
  LeaseTerms terms;
  SharedCluster cluster;  ///< as the job would see it if there were no leases
};

/// One HTTP request on its way through the service: a call, or a batch of them. One thread at a
/// time works on it, and any thread may stop it.
class ServiceCall {
 public:
  /// `kind` is unset for a batch.
  ServiceCall(std::optional<CallKind> kind, std::string body, std::shared_ptr<MemoryShare> memory,
              HttpHandler::Respond respond)
      : kind_(kind),
        memory_(std::move(memory)),
        body_(std::move(body)),
        respond_(std::move(respond)) {}

  /// Before it is read. Its kind must be `kPlace`.
  void ask_for_lease() { claim_.emplace(); }
  [[nodiscard]] const std::optional<LeaseClaim>& claim() const { return claim_; }
  /// The call of a request that is no batch.
  [[nodiscard]] PendingCall& only() { return calls_.front(); }
  /// For an answer that is not its own. Throws as `MemoryShare::resize` does.
  void make_room_for(std::int64_t bytes) { memory_->resize(memory_->bytes() + bytes); }

  /// Throws if the body as a whole is wrong. A call of a batch fails alone.
  /// Returns false, and may be called again, if reading would take more than `most_bytes`.
  [[nodiscard]] bool read(const ServiceLimits& limits, std::int64_t most_bytes);

  [[nodiscard]] std::vector<PendingCall*> unsettled();
  /// See `SizeGuard::work`.
  [[nodiscard]] std::int64_t work() const { return work_; }
  [[nodiscard]] bool is_large() const { return work_ > kSliceWork; }
  [[nodiscard]] double setup_seconds() const {
    return kSliceSeconds * static_cast<double>(work_) / kSliceWork;
  }
  /// What its searches that are left take at most. Infinite if one has no time limit.
  [[nodiscard]] double most_seconds() const;
  /// Whether one of them asks for much time or work.
  [[nodiscard]] bool asks_for_length() const;
  /// Whether its client has left, or it arrived more than `seconds` ago.
  [[nodiscard]] bool is_stale(double seconds) const;
  [[nodiscard]] static ServiceRefusal late_refusal() {
    return {RefusalCode::kBusy, "no search was free in time; try again"};
  }

  /// Ends the search that is under way.
  void stop() { is_stopped_ = true; }
  /// Lets the next search run, unless nobody waits for it.
  void resume();
  void abandon();
  [[nodiscard]] bool is_abandoned() const { return is_abandoned_; }

  /// That of the first search which has one. See `solver::gpu_failure`.
  [[nodiscard]] std::string gpu_failure() const;

  /// The answer, once every call is settled.
  [[nodiscard]] HttpReply reply() const;
  /// Also lets go of the calls and the client, and of all memory but the reply's.
  void respond(HttpReply reply);

 private:
  void read_calls(const ServiceLimits& limits, BodyFootprint& footprint);
  void read_batch(const formats::JsonValue& root, SizeGuard& sizes, BodyFootprint& footprint,
                  double seconds);
  void add(PendingCall pending, BodyFootprint& footprint);

  std::optional<CallKind> kind_;
  std::shared_ptr<MemoryShare> memory_;
  std::string body_;
  HttpHandler::Respond respond_;
  std::chrono::steady_clock::time_point arrival_ = std::chrono::steady_clock::now();
  std::vector<PendingCall> calls_;
  std::optional<LeaseClaim> claim_;
  std::int64_t work_ = 0;
  std::int64_t answer_bytes_ = 0;  // that `memory_` has room for
  std::atomic<bool> is_stopped_ = false;
  std::atomic<bool> is_abandoned_ = false;
};

}  // namespace podfit::detail::serve
