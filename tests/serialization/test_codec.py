"""Storage keys, and the conversion of stored classes."""

import json
from dataclasses import dataclass, field
from importlib import import_module
from typing import ClassVar

import numpy as np
import pytest

import detectpanel_py as dp
from detectpanel_py.errors import Diagnostic
from detectpanel_py.messages import Argument, Message
from detectpanel_py.records import STORED_CLASSES, Record, stored_as
from detectpanel_py.registry import RESULT_TYPES
from detectpanel_py.serialization.codec import build_instance, from_builtins, get_storage_key, to_builtins
from detectpanel_py.serialization.tagged_json import decode_value, encode_value

RELEASED_KEYS = """
    AlignedData AssaySheet Change Classes Comparison DesignCheck DifferentialExpression Discovery Evidence
    FilteredAssay Landmarks LearningCurve Marks Nested PanelComparison PanelModel PermutationTest Search Split
    StudyValidation Substitutes Survival TemporalValidation TwoClasses UsedSamples Usual Validation
    ValidationPlan
"""


@dataclass(frozen=True)
class ExampleStep:
    name: ClassVar[str] = "example"
    weights: np.ndarray
    offset: float
    labels: list[str] = field(default_factory=list)


def test_to_builtins_writes_only_instance_fields():
    stored = to_builtins(ExampleStep(np.array([0.5, 2.0]), np.float64(1.0)))
    assert json.dumps(stored) == '{"weights": [0.5, 2.0], "offset": 1.0, "labels": []}'


def test_to_builtins_rejects_unknown_type():
    with pytest.raises(TypeError, match="cannot store a set"):
        to_builtins({"labels": {"a"}})


def test_from_builtins_converts_by_annotation_and_uses_defaults():
    step = from_builtins({"weights": [1, 2], "offset": 1}, ExampleStep)
    np.testing.assert_array_equal(step.weights, np.array([1.0, 2.0]), strict=True)
    assert type(step.offset) is float
    assert step.labels == []


@pytest.mark.parametrize("stored", [{"weights": [1]}, {"weights": [1], "offset": "one"}])
def test_from_builtins_names_invalid_field(stored):
    with pytest.raises(ValueError, match="offset"):
        from_builtins(stored, ExampleStep)


def test_from_builtins_restores_diagnostic_with_its_arguments():
    diagnostic = Diagnostic(
        "example",
        "Left out 2 samples.",
        Message("Pass ", Argument("groups", False), "."),
        values={"sample_count": np.int64(2)},
        sample_ids=["S1", "S2"],
        confidential_details="Subject 'MRN7'.",
    )
    restored = from_builtins(json.loads(json.dumps(to_builtins(diagnostic))), Diagnostic)
    assert to_builtins(restored) == to_builtins(diagnostic)
    assert restored.sample_ids == ("S1", "S2")
    assert restored.render(lambda argument: f"--{argument.name}").endswith("Pass --groups.")


def test_stored_as_declares_every_released_key():
    for entry in RESULT_TYPES.values():
        import_module(f"detectpanel_py.{entry.module}")
    assert STORED_CLASSES.keys() >= set(RELEASED_KEYS.split())


def test_stored_as_rejects_duplicate_key():
    with pytest.raises(TypeError, match="is taken"):
        stored_as(get_storage_key(dp.Split))(type("Other", (), {}))


def test_get_storage_key_covers_every_public_result():
    public_objects = [getattr(dp, name) for name in dp.__all__]
    result_classes = [cls for cls in public_objects if isinstance(cls, type) and issubclass(cls, Record)]
    assert dp.Discovery in result_classes
    assert {get_storage_key(cls) for cls in result_classes} <= set(RESULT_TYPES)


@pytest.mark.parametrize("key", ["pathlib.Path", "step:unknown"])
def test_build_instance_rejects_unknown_key(key):
    with pytest.raises(dp.InputError, match="not a result class"):
        build_instance(key, {})


def test_encode_value_rejects_class_without_storage_key():
    @dataclass
    class Undeclared(dp.Split):
        pass

    with pytest.raises(TypeError, match="has no storage key"):
        encode_value(Undeclared(np.arange(2), np.arange(2), 1, 1))


def test_decode_value_rejects_unknown_tag():
    with pytest.raises(ValueError, match="unknown type 'pickle'"):
        decode_value({"is": "pickle"})
