podfit_component(requests COLD SOURCES parts.cpp replay.cpp
  USES podfit_import podfit_results podfit_traces)
