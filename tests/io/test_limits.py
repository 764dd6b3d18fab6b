import gzip
import zipfile

import pytest

from detectpanel_py import InputError, read_assay
from detectpanel_py.io.limits import SIZE_LIMITS
from tests.io.examples import SMALL_ASSAY_LONG_CSV


@pytest.mark.parametrize("unit", ["bytes", "lines", "columns", "values"])
def test_read_assay_enforces_size_limit(write_file, monkeypatch, unit):
    monkeypatch.setitem(SIZE_LIMITS, unit, 1)
    with pytest.raises(InputError, match=f"limit of 1 {unit}"):
        read_assay(write_file(SMALL_ASSAY_LONG_CSV))


def test_read_assay_limits_decompressed_gzip(write_file, monkeypatch):
    monkeypatch.setitem(SIZE_LIMITS, "bytes", 10_000)
    with pytest.raises(InputError, match="limit of 10,000 bytes"):
        read_assay(write_file(gzip.compress(b" " * 20_000)))


def test_read_assay_limits_decompressed_workbook(tmp_path, monkeypatch):
    monkeypatch.setitem(SIZE_LIMITS, "bytes", 10_000)
    path = tmp_path / "large.xlsx"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", " " * 20_000)
    with pytest.raises(InputError, match="limit of 10,000 bytes"):
        read_assay(path)
