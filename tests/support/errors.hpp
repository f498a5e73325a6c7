#pragma once

#include <string>

#include "podfit/error.hpp"

namespace podfit {

/// The message of the error that `work` throws, for a matcher to look at.
template <typename Expected = InputError, typename Work>
std::string error_of(const Work& work) {
  try {
    static_cast<void>(work());
  } catch (const Expected& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace podfit
