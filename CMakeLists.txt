cmake_minimum_required(VERSION 3.24)
project(podfit VERSION 0.4.0 LANGUAGES CXX
        DESCRIPTION "Places Mixture-of-Experts training jobs on the Pods of a shared cluster")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# The shared library exports only what the public headers declare.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(PROJECT_IS_TOP_LEVEL)
  option(CMAKE_UNITY_BUILD "Compile many files as one: a faster first build, and slower rebuilds" ON)
elseif(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(PROJECT_IS_TOP_LEVEL)
  include(CTest)
else()
  set(BUILD_TESTING OFF)  # in this folder only
endif()
include(cmake/Components.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)

# From the bottom up; scripts/check-layers holds this order. host/kernels has only headers.
set(PODFIT_LIBRARY_FOLDERS core model cpu graph timing search analysis formats solver plan
                           workloads replay report requests capi)
foreach(folder IN LISTS PODFIT_LIBRARY_FOLDERS ITEMS serve submit controller cli)
  add_subdirectory(host/${folder})
endforeach()
add_subdirectory(cuda)

include(cmake/SharedLibrary.cmake)
if(SKBUILD)
  include(cmake/Wheel.cmake)
else()
  include(cmake/Install.cmake)
endif()

option(PODFIT_BENCHMARKS "Build the peers and the microbenchmarks in bench/" OFF)
if(PODFIT_BENCHMARKS)
  add_subdirectory(bench)
endif()

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
