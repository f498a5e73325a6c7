include(GoogleTest)
enable_language(C)
find_package(Python3 3.10 QUIET COMPONENTS Interpreter)

# Tests spend their time in the library, so their own code is made to compile and link fast.
add_library(podfit_test_options INTERFACE)
target_link_libraries(podfit_test_options INTERFACE GTest::gmock)
target_include_directories(podfit_test_options INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(podfit_test_options INTERFACE PODFIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(podfit_test_options INTERFACE -O0)
if(PODFIT_SANITIZE MATCHES address AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_compile_options(podfit_test_options INTERFACE
    --param=asan-instrumentation-with-call-threshold=0)
endif()
include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold PODFIT_HAS_MOLD)
if(PODFIT_HAS_MOLD)
  target_link_options(podfit_test_options INTERFACE -fuse-ld=mold)
endif()

foreach(folder IN ITEMS support core model cpu cuda graph timing search analysis formats solver plan
                        workloads replay report capi requests serve submit controller cli
                        fuzz package scripts)
  add_subdirectory(${folder})
endforeach()
