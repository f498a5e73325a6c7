podfit_component(solver USES podfit_analysis podfit_cpu podfit_cuda podfit_search podfit_timing)

# Without fused multiply-add, a search for circuits is the same on every processor.
target_compile_options(podfit_solver PRIVATE -ffp-contract=off)
