podfit_component(outcomes COLD SOURCES json.cpp summary.cpp USES podfit_timing podfit_traces)
