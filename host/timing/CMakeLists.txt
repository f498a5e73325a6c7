podfit_component(timing USES podfit_model)

# Without fused multiply-add, an estimate is the same on every processor.
target_compile_options(podfit_timing PRIVATE -ffp-contract=off)
