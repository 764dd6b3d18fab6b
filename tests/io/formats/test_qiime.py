import pytest

from detectpanel_py import InputError, read_assay, read_metadata

SHEET_TEMPLATES = {
    "types last": "{header}{samples}{types}",
    "types first": "{types}{header}{samples}",
    "another directive": "{header}#q2:missing\tblank\tblank\n{types}{samples}",
    "title": "My study\n{header}{types}{samples}",
    "many comments": "{header}" + "# a\tb\tc\n" * 25 + "{types}{samples}",
}


def test_read_metadata_drops_comments_and_keeps_categories_as_text(write_file):
    content = "#SampleID\tsite\tday\n#q2:types\tcategorical\n# a\tb\nS1\t1\t2\nS2\t2\t\n"
    metadata = read_metadata(write_file(content))
    assert metadata.fillna(-1).to_dict("list") == {"site": ["1", "2"], "day": [2, -1]}


@pytest.mark.parametrize("id_heading", ["sample-id", "#SampleID", "#OTU ID"])
@pytest.mark.parametrize("template", SHEET_TEMPLATES.values(), ids=SHEET_TEMPLATES)
def test_read_metadata_finds_directives_in_any_row(write_file, template, id_heading):
    content = template.format(
        header=f"{id_heading}\tsite\tday\n",
        types="#q2:types\tcategorical\tnumeric\n",
        samples="S1\t1\t2\nS2\t2\t3\n",
    )
    metadata = read_metadata(write_file(content))
    assert metadata.to_dict("index") == {"S1": {"site": "1", "day": 2}, "S2": {"site": "2", "day": 3}}


@pytest.mark.parametrize(
    ("content", "expected_sites"),
    [
        ("site,sample-id\ncategorical,#q2:types\n3,#S0\n1,S1\n2,S2\n", ["1", "2"]),
        ("sample-id,site\n#q2:missing,blank\nS1,1\nS2,2\n", [1, 2]),
    ],
)
def test_readers_do_not_read_directive_as_sample(write_file, content, expected_sites):
    path = write_file(content)
    metadata = read_metadata(path)
    assert list(metadata.index) == ["S1", "S2"]
    assert list(metadata["site"]) == expected_sites
    with pytest.raises(InputError, match="QIIME 2 sample sheet"):
        read_assay(path)


def test_read_metadata_keeps_ids_with_hash_in_other_sheets(write_file):
    metadata = read_metadata(write_file("sample,site\n#1,a\n#2,b\n"))
    assert list(metadata.index) == ["#1", "#2"]
