#pragma once

#include "podfit/model.hpp"

namespace podfit::detail::model {

/// The parts of every layer that run again, short of full recomputation.
struct RepeatedParts {
  bool attention = false;
  bool latent_expansion = false;
  bool mlp = false;
  bool experts = false;
  bool shared_experts = false;
  bool gathers = false;  ///< torchtitan keeps what tp has summed, but not what it has gathered
};

/// Throws InputError for an unknown name in `recompute_modules`.
[[nodiscard]] RepeatedParts repeated_parts(const ModelJob& job);

}  // namespace podfit::detail::model
