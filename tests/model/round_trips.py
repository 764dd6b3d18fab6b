"""Helpers that store a model and read it again."""

import json

import pandas as pd

import detectpanel_py as dp
from detectpanel_py.serialization.model_file import compute_content_checksum
from detectpanel_py.serialization.tagged_json import decode_value, encode_value


def assert_round_trips(model, newdata, **options):
    """Assert that panel.json, also with sorted keys, and result.json give the same model."""
    expected = model.predict(newdata, "table", **options)
    restored_models = [
        dp.PanelModel.from_json(json.dumps(json.loads(model.to_json()), sort_keys=True)),
        decode_value(json.loads(json.dumps(encode_value(model)))),
    ]
    for restored in restored_models:
        pd.testing.assert_frame_equal(
            restored.predict(newdata, "table", **options), expected, check_exact=True
        )
        assert restored.identity == model.identity
        assert restored.formula() == model.formula()


def decode_edited(model, edit):
    """Return the model of a file whose content `edit` changed in place, and whose checksum is valid."""
    content = json.loads(model.to_json())
    del content["checksum"]
    edit(content)
    return dp.PanelModel.from_json(json.dumps(content | {"checksum": compute_content_checksum(content)}))
