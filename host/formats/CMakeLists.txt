podfit_component(formats
  SOURCES json_document.cpp json_value.cpp text_file.cpp
  USES podfit_core nlohmann_json::nlohmann_json)
