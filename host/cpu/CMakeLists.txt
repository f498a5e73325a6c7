podfit_component(cpu SOURCES thread_pool.cpp USES Threads::Threads)
