podfit_component(outcomes COLD
  SOURCES charts.cpp csv.cpp json.cpp line_chart.cpp readable.cpp report.cpp summary.cpp
  USES podfit_report podfit_timing podfit_traces)
