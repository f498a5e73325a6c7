podfit_test(analysis SOURCES bound_test.cpp evaluate_test.cpp
  USES podfit_analysis podfit_generators)
