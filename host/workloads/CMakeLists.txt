podfit_component(workloads
  SOURCES assign.cpp mix_file.cpp rule.cpp stated_keys.cpp synthetic.cpp synthetic_files.cpp
  USES podfit_formats podfit_generate podfit_plan)
