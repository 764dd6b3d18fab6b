import gc
import os
import sys
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from anndata._io.specs import _REGISTRY

import detectpanel_py as dp
from detectpanel_py.messages import Message

pytest_plugins = ["tests.deployment.fixtures", "tests.report.fixtures"]

SMALL_SEARCH = {"outcome": "group", "candidate_n": 5, "min_auc": 0.5, "outer_repeats": 1, "inner_repeats": 1}
GARBAGE_COLLECTION_THRESHOLD = 100_000  # allocations; Python 3.11's default is 700

anndata.settings.allow_write_nullable_strings = True  # The type of ids in pandas 3.


def _write_as_plain_strings(group, key, strings, **_):
    anndata.io.write_elem(group, key, pd.array(strings, "string[python]"))


# With pyarrow they are Arrow strings, which anndata 0.12.6 cannot write.
_REGISTRY.write.setdefault((h5py.Group, pd.arrays.ArrowStringArray, frozenset()), _write_as_plain_strings)


def pytest_configure():
    gc.set_threshold(GARBAGE_COLLECTION_THRESHOLD)


def pytest_collection_finish():
    gc.freeze()  # Garbage collection then skips the imported modules and the collected tests.


def _make_counts(seed=0, n=40, features=30, effect=1.6):
    """Return counts (`features` x `n`) and metadata. G0 and G1 are raised in cases, and G2 is lowered."""
    rng = np.random.default_rng(seed)
    is_case = np.arange(n) % 2
    log_level = rng.normal(size=(features, n)) * 0.6 + rng.uniform(8.5, 10.5, (features, 1))
    log_level[:3] += 0.6 * effect * np.outer([1, 1, -1], is_case)
    counts = rng.poisson(2**log_level * rng.uniform(0.7, 1.4, n)).astype(float)
    metadata = {
        "group": np.where(is_case, "case", "control"),
        "age": rng.normal(60, 8, n).round(1) + 4 * is_case,
        "site": rng.choice(["north", "south", "west"], n),
    }
    sample_ids = [f"S{index}" for index in range(n)]
    feature_ids = [f"G{index}" for index in range(features)]
    return pd.DataFrame(counts, feature_ids, sample_ids), pd.DataFrame(metadata, sample_ids)


@pytest.fixture(scope="session")
def make_counts():
    return _make_counts


@pytest.fixture(scope="session")
def quick_discovery():
    """`discover_panel` with a small search, on the outcome column of `make_counts`."""

    def discover(counts, metadata=None, **kwargs):
        return dp.discover_panel(counts, metadata, **SMALL_SEARCH | kwargs)

    return discover


@pytest.fixture(scope="session")
def real_cohort():
    """A function that reads a public cohort by name. Without DETECTPANEL_DATA, the test is skipped."""
    if "DETECTPANEL_DATA" not in os.environ:
        pytest.skip("DETECTPANEL_DATA is not set")

    def read_cohort(name):
        directory = Path(os.environ["DETECTPANEL_DATA"]) / name
        [matrix_path] = [*directory.glob("counts.csv*"), *directory.glob("expression.csv*")]
        paths = matrix_path, directory / "metadata.csv"
        return tuple(pd.read_csv(path, index_col=0, dtype={0: str}) for path in paths)

    return read_cohort


@pytest.fixture
def no_figures(monkeypatch):
    """Reports without their figures, which take most of the time."""
    from detectpanel_py.plotting import images

    monkeypatch.setattr(images, "render_image", lambda drawing, image_format: images.Image(b"", "", 1, 1))


@pytest.fixture(autouse=True, scope="session")
def forbid_messages_in_f_strings():
    """Fail where the package formats a message that names an argument: the command could not respell it."""

    def format_message(message, format_spec):
        caller = sys._getframe(1).f_globals["__name__"]
        has_references = not all(isinstance(part, str) for part in message.parts)
        if has_references and caller.startswith(dp.__name__):
            pytest.fail(f"{caller} puts this message into an f-string: {message!s}")
        return format(str(message), format_spec)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Message, "__format__", format_message, raising=False)
        yield
