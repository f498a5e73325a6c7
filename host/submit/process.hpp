#pragma once

#include <atomic>
#include <string>
#include <string_view>
#include <vector>

#include "podfit/error.hpp"

namespace podfit::detail::submit {

using Words = std::vector<std::string>;

/// One of Slurm's programs could not run, failed or gave no answer. The next try may work.
class SlurmError : public Error {
 public:
  using Error::Error;
};

struct Finished {
  std::string program;
  bool is_success = false;
  std::string out;
  std::string err;

  [[nodiscard]] bool says(std::string_view text) const {
    return err.find(text) != std::string::npos;
  }
  /// Its errors, as one printable line.
  [[nodiscard]] std::string complaint() const;
  /// Throws SlurmError unless it succeeded.
  void check() const;
};

/// Runs a program from `PATH` with no shell, in a process group that a terminal's Ctrl-C does not
/// reach. Throws SlurmError if it cannot start, takes minutes, or is ended because `cancel` is set.
[[nodiscard]] Finished run_program(const Words& words, std::string_view input = {},
                                   const std::atomic<bool>* cancel = nullptr);

/// The output of a program that must succeed.
[[nodiscard]] std::string output_of(const Words& words, const std::atomic<bool>* cancel = nullptr);

}  // namespace podfit::detail::submit
