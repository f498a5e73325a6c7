podfit_component(partition
  SOURCES bisection.cpp chains.cpp coarsening.cpp partition.cpp recursion.cpp regions.cpp
          two_way_cut.cpp
  USES podfit_graph podfit_cpu)
