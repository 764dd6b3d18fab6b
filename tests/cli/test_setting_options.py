import json
from pathlib import Path

import pytest

from detectpanel_py.cli import settings
from tests.cli.constants import COHORT

pytestmark = pytest.mark.usefixtures("no_figures")


def read_exported_settings():
    return json.loads(Path("out/run.json").read_text())["settings"]


def test_describe_settings_matches_the_generated_file():
    generated = json.loads(settings.OPTIONS_FILE.read_text())
    assert generated == settings.describe_settings(), "Run python tools/generate.py"


def test_add_setting_options_overrides_a_preset_only_with_typed_options(project, run_command):
    run_command("discover counts.csv samples.csv --outcome group --out out --preset intensity --min-mean 100")
    exported = read_exported_settings()
    assert exported["min_mean"] == 100
    assert exported["min_auc"] == 0.5
    assert exported["transform_method"] == "log2"


def test_add_setting_options_parses_lists_ranges_and_flags(project, run_command):
    Path("drop.txt").write_text("g30\r\n\r\ng31 \r\n", encoding="utf-8-sig")
    run_command(
        f"discover {COHORT} --out out --exclude @drop.txt --exclude g32,g33 --panel-size 2-3 --no-groups "
        "--allow-fallback --preselection-weights 0.2,0.8 --reference-features auto:2 --n-jobs -1"
    )
    expected = {
        "exclude": ["g30", "g31", "g32", "g33"],
        "panel_size": [2, 3],
        "groups": False,
        "allow_fallback": True,
        "preselection_weights": [0.2, 0.8],
        "reference_features": 2,
        "n_jobs": -1,
    }
    exported = read_exported_settings()
    assert {name: exported[name] for name in expected} == expected


def test_parse_names_keeps_a_quoted_comma():
    assert settings.parse_names('a, "b,c"') == ["a", "b,c"]


@pytest.mark.parametrize(
    "names",
    [["PC 34:1", "PC 36:2"], ["sp|P1|A", "sp|P2|B"], ["1,3-diaminopropane"], ["k__B;p__F", "k__B;p__G"]],
)
def test_parse_names_reads_each_line_of_a_file_as_one_name(tmp_path, names):
    path = tmp_path / "names.txt"
    path.write_text("\n".join(names) + '\n"2,3-DPG"\n')
    assert settings.parse_names(f"@{path}") == [*names, "2,3-DPG"]


def test_parse_reference_features_reads_a_number_as_an_entrez_id():
    assert settings.parse_reference_features(["60"]) == ["60"]
