podfit_component(capi COLD
  SOURCES boundary.cpp clusters.cpp jobs.cpp problems.cpp replays.cpp requests.cpp results.cpp
          scores.cpp solvers.cpp
  USES podfit_outcomes podfit_replay podfit_requests podfit_workloads)

set(cuda_version null)
set(cuda_architectures "")
if(PODFIT_HAS_CUDA)
  set(cuda_version "\"${CMAKE_CUDA_COMPILER_VERSION}\"")
  list(JOIN CMAKE_CUDA_ARCHITECTURES "\", \"" cuda_architectures)
  set(cuda_architectures "\"${cuda_architectures}\"")
endif()
configure_file(build_info.hpp.in build_info.hpp @ONLY)
target_include_directories(podfit_capi PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
