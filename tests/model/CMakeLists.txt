podfit_test(model
  SOURCES groups_test.cpp parameters_test.cpp rules_test.cpp traffic_test.cpp volumes_test.cpp
          worked_examples_test.cpp ../formats/model_config_test.cpp
  USES podfit_model podfit_formats)
