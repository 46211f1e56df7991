import os

# The tests run side by side, and idle BLAS threads would spin against one another.
for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ.setdefault(name, "1")
