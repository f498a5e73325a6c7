add_library(podfit_solve INTERFACE)
