podfit_component(generate
  SOURCES case.cpp case_files.cpp clusters.cpp families.cpp folder.cpp irregular_jobs.cpp
          model_jobs.cpp
  USES podfit_formats)
