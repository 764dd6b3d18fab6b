import pytest

from detectpanel_py._utils.formatting import format_names, format_unknown_names, join_words, pluralize


def test_format_names_counts_the_names_beyond_the_maximum():
    assert format_names(["a", 2, "c", "d"], max_count=2) == "'a', '2' and 2 more"


def test_format_unknown_names_suggests_only_similar_names():
    assert format_unknown_names(["Grup", "zzz"], ["group", "age"]) == "'Grup' (nearest: 'group'), 'zzz'"


@pytest.mark.parametrize(("count", "expected"), [(0, "0 samples"), (1, "1 sample"), (1200, "1,200 samples")])
def test_pluralize(count, expected):
    assert pluralize(count, "sample") == expected


@pytest.mark.parametrize(("items", "expected"), [("a", "a"), ("ab", "a and b"), ("abc", "a, b and c")])
def test_join_words(items, expected):
    assert join_words(items) == expected
