add_library(podfit_bench INTERFACE)
