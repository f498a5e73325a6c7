#pragma once

#include <string>

#include "podfit/job.hpp"

namespace podfit::detail::formats {

/// The file of a job with stated traffic.
[[nodiscard]] std::string job_file_text(const Job& job);

}  // namespace podfit::detail::formats
