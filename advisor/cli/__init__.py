"""The advisor command."""

import os

# Before numpy loads. Its matrices here are small, and threads that wait for a busy core stall the tick.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
