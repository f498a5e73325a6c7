# The problem alone, which the readers need without the search.
podfit_component(assignment SOURCES assignment.cpp USES podfit_core)

podfit_component(solve
  SOURCES construction.cpp dense_batch.cpp evolution.cpp grouping.cpp instance.cpp solve.cpp
          subproblems.cpp sweep.cpp
  USES podfit_assignment podfit_cpu podfit_graph podfit_partition)
