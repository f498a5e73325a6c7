#include "serve/leases/book.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <random>

#include "core/text.hpp"
#include "podfit/limits.hpp"
#include "serve/refusal.hpp"

namespace podfit::detail::serve {
namespace {

constexpr std::int64_t kMsPerSecond = 1000;

std::string random_lease_id() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source());
}

Grants::iterator find_lease(Grants& grants, std::string_view id) {
  const auto found = std::ranges::find(grants, id, &Grant::id);
  if (found != grants.end()) return found;
  throw ServiceRefusal(
      RefusalCode::kNotFound,
      fmt::format(
          "there is no lease {}; it may have expired, and the path takes a lease's id, not its key",
          quote(id)));
}

}  // namespace

LeaseBook::LeaseBook(const ServeOptions& options) : options_(options) {
  if (options.lease_file) grants_ = file_.emplace(*options.lease_file).read();
}

Grants LeaseBook::live() const {
  const std::scoped_lock lock(mutex_);
  Grants grants = grants_;
  std::erase_if(grants,
                [now = now_ms()](const SharedGrant& grant) { return grant->expires_ms <= now; });
  return grants;
}

std::int64_t LeaseBook::seconds_left(const Grant& grant) const {
  return std::max<std::int64_t>(grant.expires_ms - now_ms() + kMsPerSecond - 1, 0) / kMsPerSecond;
}

SharedGrant LeaseBook::add(Grant grant, double seconds, const Cluster& cluster) {
  const std::scoped_lock lock(change_mutex_);
  Grants grants = live();
  if (!has_room_for(cluster, grant.holdings, holdings_of(grants))) return nullptr;
  grant.id = random_lease_id();
  SharedGrant added = grants.emplace_back(lasting(std::move(grant), seconds));
  check_limits(grants);
  commit(std::move(grants));
  return added;
}

SharedGrant LeaseBook::renew(std::string_view id, double seconds) {
  const std::scoped_lock lock(change_mutex_);
  Grants grants = live();
  const auto found = find_lease(grants, id);
  SharedGrant renewed = *found = lasting(**found, seconds);
  commit(std::move(grants));
  return renewed;
}

void LeaseBook::release(std::string_view id) {
  const std::scoped_lock lock(change_mutex_);
  Grants grants = live();
  grants.erase(find_lease(grants, id));
  commit(std::move(grants));
}

/// Only the wall clock outlasts a restart, but it can be set.
std::int64_t LeaseBook::now_ms() const {
  using namespace std::chrono;
  return duration_cast<milliseconds>(file_ ? system_clock::now().time_since_epoch()
                                           : steady_clock::now().time_since_epoch())
      .count();
}

SharedGrant LeaseBook::lasting(Grant grant, double seconds) const {
  grant.expires_ms = now_ms() + std::llround(seconds * kMsPerSecond);
  if (file_) grant.record = record_of(grant);
  return std::make_shared<const Grant>(std::move(grant));
}

void LeaseBook::check_limits(const Grants& grants) const {
  // The file must never outgrow what the next start can read.
  const std::int64_t most = std::min(options_.memory_bytes / 8, limits::kFileBytes / 2);
  if (bytes_to_store(*grants.back()) > most) {
    throw ServiceRefusal(RefusalCode::kTooLarge,
                         "the lease would take more than --max-memory allows all leases");
  }
  if (std::ssize(grants) > options_.leases) {
    throw ServiceRefusal(RefusalCode::kBusy, "the service holds its --max-leases; try again");
  }
  std::int64_t bytes = 0;
  for (const SharedGrant& grant : grants) bytes += bytes_to_store(*grant);
  if (bytes > most) {
    throw ServiceRefusal(RefusalCode::kBusy, "leases take all the memory that they may; try again");
  }
}

void LeaseBook::commit(Grants grants) {
  if (file_) file_->write(grants);
  const std::scoped_lock lock(mutex_);
  grants_.swap(grants);
}

}  // namespace podfit::detail::serve
