# Finds the CUDA Toolkit.
