#include "serve/refusal.hpp"

#include <fmt/format.h>

#include <string_view>

#include "core/text.hpp"
#include "formats/json_literal.hpp"
#include "requests/failure.hpp"
#include "requests/json_options.hpp"

namespace podfit::detail::serve {
namespace {

struct RefusalName {
  int status = 0;
  std::string_view code;
};

/// In the order of the enumerators. 499 is never sent: it counts clients that left, as in nginx.
constexpr RefusalName kRefusalNames[] = {{400, "malformed"},
                                         {401, "unauthorized"},
                                         {403, "forbidden"},
                                         {404, "not_found"},
                                         {405, "method_not_allowed"},
                                         {408, "timeout"},
                                         {409, "no_fit"},
                                         {409, "rule_refused"},
                                         {409, "would_wait"},
                                         {409, "no_device"},
                                         {413, "too_large"},
                                         {415, "unsupported_encoding"},
                                         {422, "invalid_input"},
                                         {429, "busy"},
                                         {431, "headers_too_large"},
                                         {499, "abandoned"},
                                         {500, "internal"},
                                         {507, "not_stored"}};
static_assert(std::ssize(kRefusalNames) == static_cast<int>(RefusalCode::kNotStored) + 1);

/// In the order of `FailureKind`.
constexpr RefusalCode kCodeOfFailure[] = {RefusalCode::kInternal,    RefusalCode::kInvalidInput,
                                          RefusalCode::kNoFit,       RefusalCode::kWouldWait,
                                          RefusalCode::kRuleRefused, RefusalCode::kRuleRefused,
                                          RefusalCode::kNoDevice,    RefusalCode::kBusy};

}  // namespace

ServiceRefusal ServiceRefusal::from(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const ServiceRefusal& refusal) {
    return refusal;
  } catch (...) {
    const auto [kind, message] = requests::classify(error);
    const RefusalCode code = kCodeOfFailure[static_cast<int>(kind)];
    const bool is_proven = kind == requests::FailureKind::kRulesImpossible;
    return {code, requests::in_keys(message),
            code == RefusalCode::kRuleRefused ? std::optional(is_proven) : std::nullopt};
  }
}

int ServiceRefusal::status() const {
  return kRefusalNames[static_cast<int>(code_)].status;
}

std::string ServiceRefusal::json_member() const {
  return fmt::format(R"("error": {{"code": "{}", "message": {}{}}})",
                     kRefusalNames[static_cast<int>(code_)].code,
                     formats::json_literal(printable(what())),
                     is_proven_ ? fmt::format(R"(, "proven": {})", *is_proven_) : "");
}

}  // namespace podfit::detail::serve
