podfit_test(cpu SOURCES kernels_test.cpp thread_pool_test.cpp USES podfit_agreement)
