"""AnnData's h5ad files. Only the requested elements are loaded."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING

import pandas as pd

from ...data.source import open_anndata
from ...errors import InputError
from ..limits import check_size_limit

if TYPE_CHECKING:
    import anndata
    import h5py


def is_h5ad(path: Path) -> bool:
    """Return whether `path` has the suffix .h5ad."""
    return path.suffix.casefold() == ".h5ad"


def open_backed_h5ad(path: Path) -> anndata.AnnData:
    """Return an AnnData whose `X` stays in the file, so that a sparse matrix never becomes dense."""
    import anndata
    import h5py

    with convert_read_errors():
        with h5py.File(path) as file:
            backed = None if _has_legacy_layout(file) else "r"
        return anndata.read_h5ad(path, backed=backed)


def read_samples(path: Path) -> pd.DataFrame:
    """Return the file's `obs`."""
    with _open_lazily(path) as data:
        return data.obs


def read_assay(path: Path, layer: str | None) -> pd.DataFrame:
    """Return `X` or `layer` as a dense DataFrame of features x samples."""
    with _open_lazily(path) as data:
        source = open_anndata(data, layer)
        check_size_limit("values", len(source.samples) * len(source.features))
        frame = source.load().to_frame()
    # Some versions of anndata return ids as nullable strings.
    return frame.set_axis(source.features.astype(str)).set_axis(source.samples.astype(str), axis=1)


@contextmanager
def convert_read_errors(file_format: str = "h5ad", library: str = "anndata") -> Iterator[None]:
    """Re-raise any error as `InputError`, and suppress anndata's warnings about legacy layouts."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:  # h5py and anndata raise many types for a corrupt file.
        raise InputError(
            f"The file is not a readable {file_format} file ({error}).", f"Write it again with {library}."
        ) from None


def _has_legacy_layout(file: h5py.File) -> bool:
    """Return whether the file predates anndata 0.8. It declares no encodings, so it must be loaded whole."""
    return "encoding-type" not in file.attrs


@contextmanager
def _open_lazily(path: Path) -> Iterator[anndata.AnnData | SimpleNamespace]:
    """Yield the attributes that `open_anndata` needs, with every matrix left in the file.

    anndata's own backed mode would load the layers.
    """
    import anndata
    import h5py
    from anndata.io import read_elem, sparse_dataset

    def open_matrix(element: h5py.Group | h5py.Dataset) -> object:
        return sparse_dataset(element) if isinstance(element, h5py.Group) else element

    with convert_read_errors(), h5py.File(path) as file:
        if _has_legacy_layout(file):
            yield anndata.read_h5ad(path)
            return
        layers = {name: open_matrix(layer) for name, layer in file.get("layers", {}).items()}
        raw = None
        if "raw/X" in file:
            raw = SimpleNamespace(X=open_matrix(file["raw/X"]), var_names=read_elem(file["raw/var"]).index)
        obs = read_elem(file["obs"])
        yield SimpleNamespace(
            X=open_matrix(file["X"]) if "X" in file else None,
            layers=layers,
            raw=raw,
            obs=obs,
            obs_names=obs.index,
            var_names=read_elem(file["var"]).index,
        )
