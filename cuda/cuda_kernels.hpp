#pragma once

#include <memory>

#include "kernels/kernels.hpp"

namespace podfit {

/// Starts CUDA on the first visible device. This and every call on the result throw DeviceError
/// with the cause, after which the result can only be destroyed.
[[nodiscard]] std::unique_ptr<Kernels> make_cuda_kernels();

}  // namespace podfit
