// Stands in for the kernels in a build with no CUDA toolkit.

#include "cuda/cuda_kernels.hpp"
#include "podfit/error.hpp"

namespace podfit {

std::unique_ptr<Kernels> make_cuda_kernels() {
  throw DeviceError("this podfit was built without CUDA");
}

}  // namespace podfit
