podfit_component(submit COLD USES podfit_requests)
