podfit_component(graph SOURCES graph.cpp)
add_subdirectory(partition)
