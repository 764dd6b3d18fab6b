"""MuData's h5mu files, which hold several assays."""

from pathlib import Path
from typing import Any

from ...errors import InputError
from ..files import FilePath, prefix_errors_with_path, resolve_path
from .h5ad import convert_read_errors


def list_modalities(file: FilePath) -> list[str]:
    """Return the names of the file's assays, without loading them."""
    import h5py

    path = resolve_path(file)
    with prefix_errors_with_path(path), convert_read_errors("h5mu", "mudata"), h5py.File(path) as content:
        return list(content["mod"])


def read_h5mu(path: Path) -> Any:
    """Return the file's MuData. A sparse matrix stays sparse."""
    with prefix_errors_with_path(path), convert_read_errors("h5mu", "mudata"):
        try:
            import mudata
        except ImportError:
            raise InputError(
                "The file is an h5mu file, which needs mudata.", "Run: pip install 'detectpanel-py[mudata]'"
            ) from None
        return mudata.read_h5mu(path)
