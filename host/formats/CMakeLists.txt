podfit_component(formats APART clusters frameworks profile
  USES podfit_timing nlohmann_json::nlohmann_json yaml-cpp::yaml-cpp ZLIB::ZLIB)
target_include_directories(podfit_formats SYSTEM PRIVATE ${PODFIT_RAPIDJSON_HEADERS}
  ${PODFIT_TOML_HEADERS})
if(PODFIT_SANITIZE MATCHES undefined)
  # RapidJSON 1.1.0 finds that its stack is too small by adding to a null pointer.
  set_source_files_properties(json_document.cpp profile/kineto.cpp
    PROPERTIES COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
endif()
