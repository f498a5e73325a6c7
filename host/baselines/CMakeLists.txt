podfit_component(baselines
  SOURCES arnold.cpp baselines.cpp kueue.cpp slurm_block.cpp slurm_tree.cpp
  USES podfit_graph)
