#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "controller/kubeconfig.hpp"
#include "controller/objects.hpp"
#include "podfit/error.hpp"

namespace podfit::detail::controller {

/// No answer came, or not the one that was needed. A write may or may not have happened.
class ApiError : public Error {
 public:
  using Error::Error;
};

/// The server's certificate, or the controller's own credentials, were refused.
class TrustError : public ApiError {
 public:
  using ApiError::ApiError;
};

struct Response {
  static constexpr long kNotFound = 404;
  static constexpr long kConflict = 409;

  long status = 0;
  std::string body;

  [[nodiscard]] bool is_ok() const { return status / 100 == 2; }
  /// The object has changed or gone, which its watch will tell.
  [[nodiscard]] bool is_outdated() const { return status == kConflict || status == kNotFound; }
  /// The server's reason for a refusal, fit for a log.
  [[nodiscard]] std::string cause() const;
  /// Throws ApiError, naming the `action`, unless it is a success.
  void require_ok(std::string_view action) const;
};

/// A name or a token as one part of a URL.
[[nodiscard]] std::string url_escaped(std::string_view text);

/// A kept-alive HTTPS connection to the API server, for one thread at a time. The first loads
/// libcurl, which no other command needs, and throws Error if that is missing.
class Connection {
 public:
  /// No request begins, or goes on for more than a second, once `is_wanted` is false.
  Connection(const Credentials& credentials, std::function<bool()> is_wanted);

  /// A PATCH is a JSON merge patch. Throws ApiError if there is no answer.
  [[nodiscard]] Response send(const std::string& method, const std::string& path,
                              const std::string& body = "", Seconds limit = Seconds(60));
  /// Gives each line of a successful GET to `take` as it arrives.
  [[nodiscard]] Response stream(const std::string& path, Seconds limit,
                                const std::function<void(std::string_view)>& take);

 private:
  struct Transfer;

  [[nodiscard]] Response perform(Transfer& transfer);

  const Credentials* credentials_;
  std::function<bool()> is_wanted_;
  std::shared_ptr<void> handle_;
};

}  // namespace podfit::detail::controller
