podfit_test(workloads SOURCES assign_test.cpp USES podfit_workloads)
