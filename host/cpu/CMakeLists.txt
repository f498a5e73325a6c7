podfit_component(cpu HOT USES podfit_core hwy::hwy)
# Highway includes each of these again for every instruction set.
set_source_files_properties(dense_simd.cpp simd_search.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Without fused multiply-add, a simulation is the same on every back end.
target_compile_options(podfit_cpu PRIVATE -ffp-contract=off)
