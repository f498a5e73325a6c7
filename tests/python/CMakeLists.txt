# The system's interpreter comes first, since it has the system's NumPy, SciPy and PyTorch.
find_program(PODFIT_TEST_PYTHON python3 HINTS /usr/bin)
set(PODFIT_RAY_PYTHON "" CACHE STRING "An interpreter that has Ray, whose tests then cannot skip")

# An interpreter cannot load a library that was built with a sanitizer.
if(PODFIT_TEST_PYTHON AND NOT PODFIT_SANITIZE)
  set(environment PYTHONPATH=${PROJECT_SOURCE_DIR}/python PODFIT=$<TARGET_FILE:podfit_program>
                  PODFIT_LIBRARY=$<TARGET_FILE:podfit_shared>)
  foreach(name IN ITEMS api arrays threads replay sweep ray)
    set(python ${PODFIT_TEST_PYTHON})
    if(name STREQUAL "ray" AND PODFIT_RAY_PYTHON)
      set(python ${CMAKE_COMMAND} -E env PODFIT_REQUIRE_RAY=1 ${PODFIT_RAY_PYTHON})
    endif()
    add_test(NAME Python.${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
      COMMAND ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
    set_tests_properties(Python.${name} PROPERTIES
      LABELS python ENVIRONMENT "${environment}" TIMEOUT 300)
  endforeach()
  set_tests_properties(Python.ray PROPERTIES SKIP_RETURN_CODE 77)
endif()
