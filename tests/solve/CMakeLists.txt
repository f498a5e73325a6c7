podfit_test(solve SOURCES solve_test.cpp USES podfit_cli podfit_generators)
