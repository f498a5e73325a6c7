if(NOT PODFIT_HAS_CUDA)
  podfit_component(cuda SOURCES absent.cpp)
else()
  file(GLOB sources CONFIGURE_DEPENDS *.cu)
  if(CMAKE_UNITY_BUILD)  # which CMake does not offer for CUDA before 3.31
    list(TRANSFORM sources REPLACE ".+" "#include \"\\0\"\n")
    string(CONCAT includes ${sources})
    file(CONFIGURE OUTPUT unity.cu CONTENT "${includes}")
    set(sources ${CMAKE_CURRENT_BINARY_DIR}/unity.cu)
  endif()
  podfit_component(cuda HOT SOURCES ${sources} USES podfit_core)
  target_compile_options(podfit_cuda PRIVATE
    -lineinfo --fmad=false -Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers -Xptxas=--warn-on-spills
    $<$<BOOL:${PODFIT_WERROR}>:-Werror=all-warnings>)
endif()
target_include_directories(podfit_cuda PUBLIC ${PROJECT_SOURCE_DIR})
