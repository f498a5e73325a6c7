podfit_test(workloads SOURCES assign_test.cpp synthetic_test.cpp USES podfit_cli podfit_traces podfit_workloads)
