#pragma once

#include <iosfwd>
#include <span>
#include <string>

namespace podfit::detail::cli {

struct Console {
  std::ostream& out;  ///< results
  std::ostream& err;  ///< all else
  bool err_is_terminal = false;
};

/// Runs a command line, given without the program's name. Returns the exit status: 0 done,
/// 1 an internal or device failure, 2 bad input or usage, 3 the job does not fit, 4 a submitted
/// job failed.
[[nodiscard]] int run_cli(std::span<const std::string> words, const Console& console);

}  // namespace podfit::detail::cli
