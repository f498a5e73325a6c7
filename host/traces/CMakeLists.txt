podfit_component(traces
  SOURCES cells.cpp columns.cpp dates.cpp header.cpp job_rows.cpp numbers.cpp recognise.cpp
          rows.cpp slurm.cpp trace.cpp
  USES podfit_core podfit_formats)
