podfit_component(analysis
  SOURCES evaluate.cpp feasibility.cpp kinds.cpp recount.cpp split_groups.cpp
  USES podfit_core)
