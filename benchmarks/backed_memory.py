"""A discovery on an h5ad file that is larger than the memory that the process may allocate. Linux only.

    python benchmarks/backed_memory.py [LIMIT IN MB]

The limit is RLIMIT_DATA: the heap and every private mapping. Pages of a mapped file do not count, since the
system can reclaim them.
"""

import resource
import sys
import tempfile
from functools import partial
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
from timing import run_process

SAMPLE_COUNT = 3_000
FEATURE_COUNT = 60_000
MARKER_COUNT = 3
NONZERO_COUNT = int(FEATURE_COUNT * 0.55)  # In each sample.
DEFAULT_LIMIT_MEGABYTES = 800
DISCOVERY_SCRIPT = """
import sys, tracemalloc, warnings, anndata, detectpanel_py as dp
warnings.simplefilter("ignore")
data = anndata.read_h5ad(sys.argv[1], backed="r" if sys.argv[2] == "backed" else None)
discover = dp.discover_panel  # Its modules are imported before tracing starts.
tracemalloc.start()
fit = discover(data, outcome="group", outer_repeats=1, n_jobs=1)
print(sorted(fit.final_panel), f"at most {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB allocated")
"""


def write_sparse_counts(path: Path) -> None:
    """Write sparse counts sample by sample. The first features are abundant, and separate the classes."""
    rng = np.random.default_rng(0)
    y = np.arange(SAMPLE_COUNT) % 2
    obs = pd.DataFrame({"group": y}, [f"S{index}" for index in range(SAMPLE_COUNT)])
    var = pd.DataFrame(index=[f"G{index}" for index in range(FEATURE_COUNT)])
    anndata.AnnData(obs=obs, var=var).write_h5ad(path)
    background_count = NONZERO_COUNT - MARKER_COUNT
    with h5py.File(path, "a") as file:
        matrix = file.create_group("X")
        matrix.attrs["encoding-type"] = "csr_matrix"
        matrix.attrs["encoding-version"] = "0.1.0"
        matrix.attrs["shape"] = (SAMPLE_COUNT, FEATURE_COUNT)
        matrix["indptr"] = np.arange(SAMPLE_COUNT + 1) * NONZERO_COUNT
        values = matrix.create_dataset("data", SAMPLE_COUNT * NONZERO_COUNT, np.float64)
        indices = matrix.create_dataset("indices", SAMPLE_COUNT * NONZERO_COUNT, np.int32)
        for sample_index, label in enumerate(y):
            background = rng.choice(FEATURE_COUNT - MARKER_COUNT, background_count, replace=False)
            marker_values = rng.lognormal(6 + 0.8 * label, 0.5, MARKER_COUNT).round()
            row = slice(sample_index * NONZERO_COUNT, (sample_index + 1) * NONZERO_COUNT)
            indices[row] = np.r_[:MARKER_COUNT, np.sort(background) + MARKER_COUNT]
            values[row] = np.r_[marker_values, rng.integers(1, 30, background_count)]


def main() -> None:
    limit_megabytes = int(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_LIMIT_MEGABYTES
    limit_bytes = limit_megabytes * 10**6
    limit_memory = partial(resource.setrlimit, resource.RLIMIT_DATA, (limit_bytes, limit_bytes))
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "large.h5ad")
        write_sparse_counts(path)
        print(f"File: {path.stat().st_size / 1e6:.0f} MB. Limit: {limit_megabytes} MB.")
        for mode in "backed", "in memory":
            try:
                output = run_process(
                    sys.executable, "-c", DISCOVERY_SCRIPT, path, mode, preexec_fn=limit_memory
                )
            except RuntimeError as error:
                output = next(line for line in reversed(str(error).splitlines()) if "MemoryError" in line)
            print(f"{mode}: {output.strip()}")


if __name__ == "__main__":
    main()
