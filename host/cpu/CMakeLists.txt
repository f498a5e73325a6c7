podfit_component(cpu
  SOURCES dense_reference.cpp dense_simd.cpp lazy_descent.cpp reference_kernels.cpp
          reference_search.cpp simd_search.cpp thread_pool.cpp tuned_kernels.cpp
  USES Threads::Threads hwy::hwy)
