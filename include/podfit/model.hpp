#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "podfit/job.hpp"

namespace podfit {

/// The dimensions of a transformer.
struct Model {
  std::string name;
};

/// A model and the way it is laid over the ranks.
struct ModelJob {
  Model model;
};

}  // namespace podfit
