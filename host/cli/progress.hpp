#pragma once

#include <functional>
#include <iosfwd>
#include <string_view>

#include "cli/cli.hpp"
#include "podfit/call.hpp"

namespace podfit::detail::cli {

/// One line on a terminal, redrawn during long work and wiped after it.
class ProgressLine {
 public:
  explicit ProgressLine(std::ostream& terminal) : terminal_(terminal) {}
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void show(const Progress& progress);
  void show(std::string_view policy, const ReplayProgress& progress, double seconds);
  /// At once, however soon after the last.
  void draw(std::string_view text);

 private:
  [[nodiscard]] bool is_due(double seconds);

  std::ostream& terminal_;
  double next_seconds_ = 0.5;  ///< shorter work shows nothing
  bool drawn_ = false;
};

/// Runs `search`, which is to use `options`, as `run_watched` does. It returns whether it was
/// cancelled.
void watch(SearchOptions& options, const Console& console, const std::function<bool()>& search);

/// Prints the call's warnings and runs it, with its progress on a terminal. While an
/// `InterruptGuard` lives, Ctrl-C ends the search with its best so far.
[[nodiscard]] Reply run_watched(int threads, Call call, const Console& console);

}  // namespace podfit::detail::cli
