podfit_component(traces
  SOURCES cells.cpp columns.cpp date_order.cpp dates.cpp header.cpp job_labels.cpp job_rows.cpp
          numbers.cpp recognise.cpp repeats.cpp rows.cpp slurm.cpp trace.cpp
  USES podfit_core podfit_formats podfit_workloads)
