"""The layers as CPU kernels, with their own backward passes. Importing one imports numba."""
