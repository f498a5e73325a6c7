podfit_component(cli COLD USES podfit_serve podfit_submit podfit_controller cxxopts::cxxopts)
# Without std::regex, cxxopts starts at once and takes arguments of any length.
set_source_files_properties(parser.cpp PROPERTIES COMPILE_DEFINITIONS CXXOPTS_NO_REGEX)
set_source_files_properties(cli.cpp bench/machine.cpp PROPERTIES
  COMPILE_DEFINITIONS PODFIT_VERSION="${PROJECT_VERSION}")

add_executable(podfit_program main.cpp)
target_link_libraries(podfit_program PRIVATE podfit_cli)
set_target_properties(podfit_program PROPERTIES
  OUTPUT_NAME podfit RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
