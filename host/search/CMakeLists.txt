podfit_component(graph SOURCES graph.cpp)
add_subdirectory(partition)

podfit_component(search
  SOURCES backends.cpp batch.cpp best_fit.cpp blocks.cpp efforts.cpp exhaustive.cpp grid.cpp
          nodes.cpp
          plan.cpp pod_choice.cpp policies.cpp race.cpp rounds.cpp search.cpp shape.cpp sites.cpp solver.cpp
          splits.cpp task_graph.cpp topology.cpp walk.cpp window_picker.cpp
  USES podfit_baselines podfit_core podfit_cpu podfit_cuda podfit_graph podfit_partition podfit_solve)
