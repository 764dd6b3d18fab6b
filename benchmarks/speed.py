"""Every timing in docs/benchmarks/speed.md. Run it on an idle machine.

    DETECTPANEL_DATA=path/to/cohorts python benchmarks/speed.py [section ...]

It needs the `benchmark` extra, and R with detectPanel, detectpanelpy and glmnet.
"""

import compileall
import warnings
from pathlib import Path

import against_peers
import against_release
import interfaces
import scaling
from cohorts import simulate_counts
from sections import run_sections

import detectpanel_py as dp

SECTIONS = {
    "original": against_peers.time_default_discovery,
    "startup": against_peers.time_whole_process,
    "search": against_peers.time_exhaustive_search,
    "sizes": against_peers.time_size_selection,
    "release": against_release.time_against_release,
    "replicates": scaling.time_replicate_search,
    "repeats": scaling.time_repeated_discoveries,
    "variants": scaling.time_discovery_variants,
    "growth": scaling.measure_growth,
    "large": scaling.measure_large_inputs,
    "interfaces": interfaces.time_interfaces,
    "real_files": interfaces.time_real_files,
}

if __name__ == "__main__":
    compileall.compile_dir(Path(dp.__file__).parent, quiet=1)
    with warnings.catch_warnings(action="ignore", category=dp.PanelWarning):
        dp.discover_panel(**simulate_counts(100, 40), outcome="group")  # Loads the kernels.
    run_sections(SECTIONS, __doc__)
