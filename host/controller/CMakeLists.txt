podfit_component(controller COLD USES podfit_requests ${CMAKE_DL_LIBS})
