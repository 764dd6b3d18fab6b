"""Numba kernels: arrays in, arrays out. They use neither pandas nor labels.

Three conventions hold in every module:

- A `@kernel` allocates nothing. A Python wrapper beside it allocates its output and its work buffers.
- An index in a hot loop is cast to `np.uintp` or `np.uint32`, so that Numba omits its negative-index check.
- The order of floating-point operations is part of the result, because exact ties decide between panels.
"""

import numpy as np

# Freeing one 31 MiB block raises glibc's dynamic mmap threshold. Smaller blocks are then reused from the
# heap, instead of being mapped and page-faulted on every allocation.
np.empty(31 << 20, np.uint8)
