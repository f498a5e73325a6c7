podfit_test(core SOURCES cluster_test.cpp job_test.cpp text_test.cpp USES podfit_core)
