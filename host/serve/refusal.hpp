#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>

#include "podfit/error.hpp"

namespace podfit::detail::serve {

/// Each has an HTTP status and a stable code, which docs/serve.md lists.
enum class RefusalCode : std::uint8_t {
  kMalformed,
  kUnauthorized,
  kForbidden,
  kNotFound,
  kMethodNotAllowed,
  kTimeout,
  kNoFit,
  kRuleRefused,
  kWouldWait,
  kNoDevice,
  kTooLarge,
  kUnsupportedEncoding,
  kInvalidInput,
  kBusy,
  kHeadersTooLarge,
  kAbandoned,
  kInternal,
  kNotStored,
};

/// Why a request gets no result.
class ServiceRefusal : public Error {
 public:
  ServiceRefusal(RefusalCode code, const std::string& message,
                 std::optional<bool> is_proven = std::nullopt)
      : Error(message), code_(code), is_proven_(is_proven) {}

  /// What any exception means to a client.
  [[nodiscard]] static ServiceRefusal from(const std::exception_ptr& error);

  [[nodiscard]] RefusalCode code() const { return code_; }
  [[nodiscard]] int status() const;
  /// The member `"error": {...}` of an answer.
  [[nodiscard]] std::string json_member() const;

 private:
  RefusalCode code_;
  std::optional<bool> is_proven_;
};

}  // namespace podfit::detail::serve
