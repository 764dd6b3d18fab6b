"""Saving and loading panel.json."""

import json
import os
import stat
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.serialization.model_file import compute_content_checksum

# Files of format version 1, and what they predicted when written. They must never be regenerated.
VERSION_1_DIRECTORY = Path(__file__).parents[1] / "stored/b678b24/more_models"


@pytest.fixture(scope="module")
def model(make_counts):
    counts, metadata = make_counts()
    return dp.fit_panel(counts, metadata["group"], ["G0", "G2"])


def edit_model_file(model, key_path, value):
    """Return the text of a model's file with one value changed, and a valid checksum."""
    content = json.loads(model.to_json())
    parent = content
    for key in key_path[:-1]:
        parent = parent[key]
    parent[key_path[-1]] = value
    del content["checksum"]
    return json.dumps(content | {"checksum": compute_content_checksum(content)})


def draw_discovery_arguments(make_counts, seed):
    """Return values, metadata and settings, with a random scale, label type and set of steps."""
    rng = np.random.default_rng(seed)

    def draw_option(*options):
        return options[rng.integers(len(options))]

    counts, metadata = make_counts(seed, effect=draw_option(0.7, 5))
    preset = draw_option("counts", "intensity", "log", "ct")
    values = np.log2(counts) if preset in ("log", "ct") else counts * draw_option(1, np.pi)
    values = values.mask(rng.random(values.shape) < draw_option(0, 0.02))
    values = values.rename(draw_option(str, "β {}".format))
    labels = draw_option((0, 1), (False, True), (1.5, 2.5), ("0", "1"), ("sain", "malade é"))
    metadata["group"] = labels * 20
    settings = {
        "positive": labels[1],
        "preset": preset,
        "covariates": draw_option((), "age", ["site", "age"]),
        "reference_features": draw_option((), 2),
        "panel_size": draw_option(1, 3),
        "strategy": draw_option("original", "accurate"),
        "outer_v": 2,
    }
    return values, metadata, settings


@pytest.mark.parametrize("name", ["cpm", "covariates_and_references"])
def test_load_model_of_version_1_predicts_as_recorded(name):
    samples = pd.read_csv(VERSION_1_DIRECTORY / "samples.csv", index_col=0)
    table = dp.load_model(VERSION_1_DIRECTORY / f"{name}.json").predict(samples, "table", metadata=samples)
    np.testing.assert_allclose(table["probability"], samples[f"{name} probability"], rtol=1e-12)
    assert table["class"].tolist() == samples[f"{name} class"].tolist()


@pytest.mark.parametrize("seed", range(24))
def test_load_model_restores_saved_model_exactly(make_counts, quick_discovery, tmp_path, seed):
    values, metadata, settings = draw_discovery_arguments(make_counts, seed)
    saved = quick_discovery(values, metadata, **settings).final_model
    saved.save(tmp_path / "panel.json")
    loaded = dp.load_model(tmp_path / "panel.json")
    assert loaded.to_json() == saved.to_json()
    assert repr(loaded) == repr(saved)
    assert loaded.formula() == saved.formula()
    assert loaded.odds_ratios().equals(saved.odds_ratios())
    assert type(loaded.positive) is type(settings["positive"])
    table = loaded.predict(values, "table", metadata=metadata)
    assert table.equals(saved.predict(values, "table", metadata=metadata))
    is_called = values.loc[saved.features].notna().any().to_numpy()
    assert table["probability"][is_called].tolist() == saved.training_probability[is_called].tolist()


def test_to_json_holds_no_per_sample_data(make_counts, model):
    counts, metadata = make_counts(0, 400)
    large_cohort_text = dp.fit_panel(counts, metadata["group"], model.features).to_json()
    assert '"S1"' not in large_cohort_text
    assert large_cohort_text.count("\n") == model.to_json().count("\n")


@pytest.mark.parametrize(
    "reformat",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: json.dumps(json.loads(text), sort_keys=True).encode(),
        lambda text: text.replace('"prior_count": 1.0', '"prior_count": 1').encode(),
    ],
    ids=["crlf", "bom", "utf-16", "sorted keys", "integer for float"],
)
def test_load_model_ignores_formatting(model, tmp_path, reformat):
    (tmp_path / "panel.json").write_bytes(reformat(model.to_json()))
    assert json.loads(dp.load_model(tmp_path / "panel.json").to_json()) == json.loads(model.to_json())


def test_from_json_rejects_random_damage_unless_harmless(model):
    rng = np.random.default_rng(0)
    expected_text = model.to_json()
    content = expected_text.encode()
    rejected_count = 0
    for index in rng.integers(0, len(content), 300):
        head = content[:index]
        tail = content[index + 1 :]
        for damaged_content in head, head + tail, head + rng.bytes(1) + tail:
            try:
                assert dp.PanelModel.from_json(damaged_content).to_json() == expected_text
            except dp.InputError:
                rejected_count += 1
    assert rejected_count > 600


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 4}, "Upgrade"),
        ({"features": ["G1"]}, "checksum"),
        ({"format": "other"}, "not a detectpanel"),
    ],
)
def test_from_json_rejects_changed_or_newer_file(model, change, message):
    with pytest.raises(dp.InputError, match=message):
        dp.PanelModel.from_json(json.dumps(json.loads(model.to_json()) | change))


@pytest.mark.parametrize(
    ("key_path", "value"),
    [
        (["inputs"], []),
        (["steps"], []),
        (["steps", 1, "method"], "sqrt"),
        (["steps", 1, "prior_count"], "1"),
        (["steps", 0, "shares"], [1.0]),
        (["steps", 0, "shares"], None),
        (["steps", 3, "scale"], [1.0, 0.0]),
        (["outcome", "intercept"], None),
        (["outcome", "threshold"], 7),
        (["training", "features"], [f"other {index}" for index in range(30)]),
        (["training", "landmarks", "centres"], [1.0]),
    ],
)
def test_from_json_rejects_inconsistent_file_with_valid_checksum(model, key_path, value):
    with pytest.raises(dp.InputError, match="damaged"):
        dp.PanelModel.from_json(edit_model_file(model, key_path, value))


@pytest.mark.parametrize("key_path", [["steps", 1, "step"], ["outcome", "kind"]])
def test_from_json_asks_for_upgrade_on_unknown_step_or_outcome(model, key_path):
    with pytest.raises(dp.InputError, match=r"'future'.*Upgrade"):
        dp.PanelModel.from_json(edit_model_file(model, key_path, "future"))


def test_from_json_rejects_parsed_json():
    with pytest.raises(dp.InputError, match="text of a model file, not from the type dict"):
        dp.PanelModel.from_json({"format": "detectpanel-model"})


@pytest.mark.parametrize("name", ["absent.json", "."])
def test_load_model_rejects_unreadable_path(tmp_path, name):
    with pytest.raises(dp.InputError, match="Cannot read"):
        dp.load_model(tmp_path / name)


def test_load_model_rejects_oversized_file(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(2**29)
    with pytest.raises(dp.InputError, match="over 256 MB"):
        dp.load_model(tmp_path / "huge.json")


@pytest.mark.parametrize(
    ("name", "message"), [("absent/panel.json", "Cannot write"), (".", "is a directory")]
)
def test_save_rejects_unwritable_path(model, tmp_path, name, message):
    with pytest.raises(dp.InputError, match=message):
        model.save(tmp_path / name)


def test_save_does_not_overwrite_other_file(model, tmp_path):
    path = tmp_path / "panel.json"
    path.write_text("user's notes")
    with pytest.raises(dp.InputError, match="is not a model file"):
        model.save(path)
    assert path.read_text() == "user's notes"


@pytest.mark.parametrize(
    ("failure", "expected_error"),
    [(OSError(28, "No space left on device"), dp.InputError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_save_failure_leaves_earlier_file_intact(model, tmp_path, monkeypatch, failure, expected_error):
    def raise_failure(descriptor):
        raise failure

    path = tmp_path / "panel.json"
    earlier_text = '{"format": "detectpanel-model"}'
    path.write_text(earlier_text)
    monkeypatch.setattr(os, "fsync", raise_failure)
    with pytest.raises(expected_error):
        model.save(path)
    assert path.read_text() == earlier_text
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_save_keeps_permissions_and_symlink(model, tmp_path):
    path = tmp_path / "panel.json"
    path.touch(0o600)
    symlink = tmp_path / "latest.json"
    symlink.symlink_to(path)
    model.save(symlink)
    assert symlink.is_symlink()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert path.read_text() == model.to_json()
