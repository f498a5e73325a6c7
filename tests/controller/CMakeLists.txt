podfit_test(controller USES podfit_controller)
