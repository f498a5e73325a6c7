#pragma once

#include <string>

#include "podfit/model.hpp"

namespace podfit::detail::workloads {

/// Equal for jobs with the same keys.
[[nodiscard]] std::string signature_of(ModelJob job);

}  // namespace podfit::detail::workloads
