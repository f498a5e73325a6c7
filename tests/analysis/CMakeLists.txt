podfit_test(analysis SOURCES evaluate_test.cpp USES podfit_analysis)
