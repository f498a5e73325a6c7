# Third-party libraries: the system's copy if there is one, and otherwise a pinned release.
# The pins are the versions in Debian 12.

include(FetchContent)

# podfit_dependency(PACKAGE LEAST_VERSION GITHUB owner/name TAG tag SHA256 hash [OFF option...])
# Two global properties note where each came from, so that a wheel can carry its licence.
function(podfit_dependency package least_version)
  cmake_parse_arguments(ARG "" "GITHUB;TAG;SHA256" "OFF" ${ARGN})
  find_package(${package} ${least_version} CONFIG QUIET)
  if(${package}_FOUND)
    set_property(GLOBAL APPEND PROPERTY PODFIT_SYSTEM_FILES ${${package}_CONFIG})
    return()
  endif()

  message(STATUS "No system copy of ${package} ${least_version}: fetching ${ARG_GITHUB} ${ARG_TAG}")
  foreach(option IN LISTS ARG_OFF)
    set(${option} OFF CACHE INTERNAL "")
  endforeach()
  set(BUILD_SHARED_LIBS OFF)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)  # so that their options obey that
  set(CMAKE_POLICY_VERSION_MINIMUM 3.5)  # CMake 4 refuses projects that ask for less.
  if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.25)
    set(without_warnings SYSTEM)
  endif()
  FetchContent_Declare(${package}
    ${without_warnings}
    URL https://github.com/${ARG_GITHUB}/archive/refs/tags/${ARG_TAG}.tar.gz
    URL_HASH SHA256=${ARG_SHA256})
  FetchContent_MakeAvailable(${package})

  # Only what podfit links is built, and none of it is installed.
  FetchContent_GetProperties(${package} BINARY_DIR folder SOURCE_DIR sources)
  set_property(DIRECTORY ${folder} PROPERTY EXCLUDE_FROM_ALL TRUE)
  set_property(GLOBAL APPEND PROPERTY PODFIT_FETCHED_SOURCES ${sources})
endfunction()

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

podfit_dependency(fmt 8.0 GITHUB fmtlib/fmt TAG 9.1.0
  SHA256 5dea48d1fcddc3ec571ce2058e13910a0d4a6bab4cc09a809d8b1dd1c88ae6f2
  OFF FMT_INSTALL)

podfit_dependency(nlohmann_json 3.10 GITHUB nlohmann/json TAG v3.11.2
  SHA256 d69f9deb6a75e2580465c6c4c5111b89c4dc2fa94e3a85fcd2ffcd9a143d9273)

# Only RapidJSON's headers are needed, and its package defines no target.
find_path(PODFIT_RAPIDJSON_HEADERS rapidjson/reader.h DOC "The headers of RapidJSON 1.1 or later")
if(PODFIT_RAPIDJSON_HEADERS)
  set_property(GLOBAL APPEND PROPERTY PODFIT_SYSTEM_FILES
    ${PODFIT_RAPIDJSON_HEADERS}/rapidjson/reader.h)
else()
  message(STATUS "No system copy of RapidJSON: fetching 1.1.0")
  FetchContent_Declare(rapidjson
    URL https://github.com/Tencent/rapidjson/archive/refs/tags/v1.1.0.tar.gz
    URL_HASH SHA256=bf7ced29704a1e696fbccf2a2b4ea068e7774fa37f6d7dd4039d0787f8bed98e
    SOURCE_SUBDIR include)  # which has no CMakeLists.txt, so nothing of it is built
  FetchContent_MakeAvailable(rapidjson)
  set(PODFIT_RAPIDJSON_HEADERS ${rapidjson_SOURCE_DIR}/include)
  set_property(GLOBAL APPEND PROPERTY PODFIT_FETCHED_SOURCES ${rapidjson_SOURCE_DIR})
endif()

# toml++ is used as headers alone, since its package's target would link a shared library.
find_path(PODFIT_TOML_HEADERS toml++/toml.h DOC "The headers of toml++ 3.3 or later")
if(PODFIT_TOML_HEADERS)
  set_property(GLOBAL APPEND PROPERTY PODFIT_SYSTEM_FILES ${PODFIT_TOML_HEADERS}/toml++/toml.h)
else()
  message(STATUS "No system copy of toml++: fetching 3.3.0")
  FetchContent_Declare(tomlplusplus
    URL https://github.com/marzer/tomlplusplus/archive/refs/tags/v3.3.0.tar.gz
    URL_HASH SHA256=fc1a5eb410f3c67e90e5ad1264a1386d020067cfb01b633cc8c0441789aa6cf2
    SOURCE_SUBDIR include)
  FetchContent_MakeAvailable(tomlplusplus)
  set(PODFIT_TOML_HEADERS ${tomlplusplus_SOURCE_DIR}/include)
  set_property(GLOBAL APPEND PROPERTY PODFIT_FETCHED_SOURCES ${tomlplusplus_SOURCE_DIR})
endif()

podfit_dependency(cxxopts 3.1 GITHUB jarro2783/cxxopts TAG v3.1.1
  SHA256 523175f792eb0ff04f9e653c90746c12655f10cb70f1d5e6d6d9491420298a08)

podfit_dependency(yaml-cpp 0.7 GITHUB jbeder/yaml-cpp TAG yaml-cpp-0.7.0
  SHA256 43e6a9fcb146ad871515f0d0873947e5d497a1c9c60c58cb102a97b47208b7c3
  OFF YAML_CPP_BUILD_CONTRIB YAML_CPP_BUILD_TESTS YAML_CPP_BUILD_TOOLS YAML_CPP_INSTALL)
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

podfit_dependency(hwy 1.0.3 GITHUB google/highway TAG 1.0.3
  SHA256 566fc77315878473d9a6bd815f7de78c73734acdcb745c3dde8579560ac5440e
  OFF HWY_ENABLE_CONTRIB HWY_ENABLE_EXAMPLES HWY_ENABLE_INSTALL HWY_ENABLE_TESTS)
if(NOT TARGET hwy::hwy)
  add_library(hwy::hwy ALIAS hwy)
endif()

if(BUILD_TESTING)
  podfit_dependency(GTest 1.11 GITHUB google/googletest TAG release-1.12.1
    SHA256 81964fe578e9bd7c94dfdb09c8e4d6e6759e19967e397dbea48d1c10e45d0df2
    OFF INSTALL_GTEST)
endif()
