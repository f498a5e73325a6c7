podfit_test(submit USES podfit_submit)
