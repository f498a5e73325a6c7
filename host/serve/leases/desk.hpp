#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "serve/call.hpp"
#include "serve/lane.hpp"
#include "serve/leases/book.hpp"

namespace podfit::detail::serve {

/// Answers the routes of leases.
///
/// A request for one is searched for like any other, on what the leases left when it was read.
/// Then one thread grants them in turn. If an earlier grant has taken some of its devices, that
/// thread searches again, and since no other grants meanwhile, no request can lose for ever.
class LeaseDesk {
 public:
  /// What needs no search. It has a thread of its own, so that no search delays a renewal.
  struct Errand {
    enum class Kind : std::uint8_t { kList, kRenew, kRelease };

    Kind kind = Kind::kList;
    std::string id;
    HttpRequest request;
    HttpHandler::Respond respond;
  };

  explicit LeaseDesk(const ServeOptions& options);

  /// Before its search: takes the leases out of the call's cluster, or answers a repeated key.
  [[nodiscard]] std::optional<HttpReply> prepare(ServiceCall& call) const;
  /// After its search, and for one call at a time. Throws whatever refuses it.
  [[nodiscard]] HttpReply grant(ServiceCall& call);
  void submit(Errand errand);

  [[nodiscard]] std::int64_t live_leases() const { return std::ssize(book_.live()); }
  [[nodiscard]] std::int64_t conflicts() const { return conflicts_; }

 private:
  [[nodiscard]] std::optional<HttpReply> try_to_grant(ServiceCall& call);
  [[nodiscard]] std::optional<HttpReply> repeated(ServiceCall& call, const Grants& grants) const;
  void search_again(ServiceCall& call);
  void run(Errand& errand);
  [[nodiscard]] std::string answer(const Errand& errand);
  /// The members `id` and `expires_in`.
  [[nodiscard]] std::string members_of(const Grant& grant) const;
  [[nodiscard]] std::string with_lease(std::string placed, const Grant& grant) const;

  const ServeOptions& options_;
  LeaseBook book_;
  std::optional<Solver> solver_;
  std::atomic<std::int64_t> conflicts_ = 0;
  ServiceLane<Errand> errands_;
};

}  // namespace podfit::detail::serve
