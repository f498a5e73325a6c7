#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "formats/json.hpp"
#include "serve/pending_call.hpp"
#include "serve/sizes.hpp"

namespace podfit::detail::serve {

/// In a route and in a batch, in the order of `CallKind`. A replay names files, so it has none.
inline constexpr std::array<std::string_view, 5> kCallNames = {"place", "place-jointly", "evaluate",
                                                               "repair", "solve"};

/// Reads the requests of one body, and admits each part before it is expanded.
class CallReader {
 public:
  explicit CallReader(SizeGuard& sizes) : sizes_(sizes) {}

  /// The batch's cluster serves the requests that have none.
  void share_cluster(const formats::JsonValue& batch) { shared_ = read_survey(batch); }
  [[nodiscard]] PendingCall read(CallKind kind, const formats::JsonValue& request);
  /// A request to place, which may have the keys of `LeaseTerms` too.
  [[nodiscard]] PendingCall read_for_lease(const formats::JsonValue& request);

 private:
  [[nodiscard]] std::shared_ptr<const Survey> read_survey(const formats::JsonValue& request,
                                                          const Remembered& remembered = {});
  [[nodiscard]] CallOptions read_options(const formats::JsonValue& request);
  [[nodiscard]] PendingCall read_one_job(CallKind kind, const formats::JsonValue& request);
  [[nodiscard]] PendingCall read_joint(const formats::JsonValue& request);
  [[nodiscard]] PendingCall read_solve(const formats::JsonValue& request);

  SizeGuard& sizes_;
  std::shared_ptr<const Survey> shared_;
};

}  // namespace podfit::detail::serve
