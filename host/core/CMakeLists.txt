podfit_component(core
  SOURCES cluster.cpp display.cpp job.cpp lease.cpp names.cpp text.cpp
  USES fmt::fmt)
