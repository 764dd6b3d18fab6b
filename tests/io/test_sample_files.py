"""Files that hold one sample each."""

import gzip
import unicodedata
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from detectpanel_py import InputError, read_assay
from detectpanel_py.io.sample_files import sort_paths


def test_read_assay_joins_directory_of_htseq_files(write_file, tmp_path):
    write_file("A\t1\nB\t2\n__no_feature\t9\n", "01.htseq.counts.txt")
    write_file(gzip.compress(b"B\t4\nA\t3\n__no_feature\t9\n"), "02.txt.gz")
    write_file(b"\0", ".DS_Store")
    assert read_assay(tmp_path).to_dict() == {"01": {"A": 1, "B": 2}, "02": {"A": 3, "B": 4}}


def test_read_assay_rejects_files_with_different_features(write_file):
    paths = [write_file("A\t1\nB\t2\n", "a.txt"), write_file("A\t1\n", "b.txt")]
    with pytest.raises(InputError, match="different features: only one has 'B'"):
        read_assay(paths)


def test_read_assay_rejects_files_with_same_sample(write_file):
    path = write_file("A\t1\nB\t2\n", "a.txt")
    with pytest.raises(InputError, match="More than one file holds the sample 'a'"):
        read_assay([path, path])


def test_read_assay_reads_salmon_counts(write_file):
    path = write_file(
        "Name\tLength\tEffectiveLength\tTPM\tNumReads\nA\t900\t750.5\t3.25\t12\n", "S1/quant.sf"
    )
    assert read_assay(path).to_dict() == {"S1": {"A": 12}}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("CodeClass,Name,Count,S1\nEndogenous,A,1,2\n", {"Count": 1, "S1": 2}),
        ("CodeClass,Name,Count,S1,S2\nEndogenous,A,1,2,2\n", {"Count": 1, "S1": 2, "S2": 2}),
    ],
)
def test_read_assay_requires_values_for_extra_columns_in_sample_file(write_file, content, expected):
    path = write_file(content)
    with pytest.raises(InputError, match=r"one sample's file.*'Count', 'S1'.*values="):
        read_assay(path)
    assert read_assay(path, values=list(expected)).loc["A"].to_dict() == expected


def test_read_assay_composes_accents_in_file_names(write_file, tmp_path):
    write_file("A\t1\nB\t2\n", unicodedata.normalize("NFD", "Müller.txt"))
    assert read_assay(tmp_path).columns.tolist() == ["Müller"]


@pytest.mark.parametrize("path_class", [PurePosixPath, PureWindowsPath])
@pytest.mark.parametrize("unicode_form", ["NFC", "NFD"])
def test_sort_paths_is_platform_independent(path_class, unicode_form):
    expected = [
        unicodedata.normalize(unicode_form, name) for name in ["Case2", "Ctl1", "Muzio", "Müller", "case1"]
    ]
    paths = sort_paths(map(path_class, reversed(expected)))
    assert [path.name for path in paths] == expected
