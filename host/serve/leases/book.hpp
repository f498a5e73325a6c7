#pragma once

#include <mutex>
#include <optional>
#include <string_view>

#include "serve/leases/file.hpp"
#include "serve/options.hpp"

namespace podfit::detail::serve {

/// The live leases, for any thread. A change takes effect once it is in the file, or throws
/// ServiceRefusal and has none. Those who only look never wait for the disk.
class LeaseBook {
 public:
  /// Throws InputError if the options' file will not do.
  explicit LeaseBook(const ServeOptions& options);

  /// The oldest first.
  [[nodiscard]] Grants live() const;
  /// Rounded up.
  [[nodiscard]] std::int64_t seconds_left(const Grant& grant) const;

  /// Gives it an id and its time. Returns null if other leases leave `cluster` no room for it.
  [[nodiscard]] SharedGrant add(Grant grant, double seconds, const Cluster& cluster);
  [[nodiscard]] SharedGrant renew(std::string_view id, double seconds);
  void release(std::string_view id);

 private:
  [[nodiscard]] std::int64_t now_ms() const;
  [[nodiscard]] SharedGrant lasting(Grant grant, double seconds) const;
  void check_limits(const Grants& grants) const;
  void commit(Grants grants);

  const ServeOptions& options_;
  std::optional<LeaseFile> file_;
  std::mutex change_mutex_;   // from reading the leases to committing the next
  mutable std::mutex mutex_;  // of `grants_`
  Grants grants_;
};

}  // namespace podfit::detail::serve
