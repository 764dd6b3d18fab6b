import numpy as np
import pandas as pd
import pytest

from detectpanel_py.config import validators
from detectpanel_py.errors import InputError

validate_weights = validators.make_weights_validator(("abundance", "auc"))


@pytest.mark.parametrize(
    ("validator", "value", "expected"),
    [
        (validators.validate_number, np.int64(2), 2.0),
        (validators.validate_integer, 2.0, 2),
        (validators.validate_boolean, np.True_, True),
        (validators.validate_panel_sizes, [3, 3], 3),
        (validators.validate_panel_sizes, range(4, 1, -1), (2, 3, 4)),
        (validators.validate_times, [24, 12, 24], (24.0, 12.0)),
        (validators.validate_grey_zone, 0.9, (0.9, 0.9)),
        (validators.validate_reference_features, "auto", 3),
        (validators.validate_reference_features, "panel", "panel"),
        (validators.validate_reference_features, "ACTB", ("ACTB",)),
        (validate_weights, pd.Series({"AUC": 0.75, "abundance": 0.25}), (0.25, 0.75)),
    ],
)
def test_validator_returns_the_canonical_value(validator, value, expected):
    actual = validator("argument", value)
    assert actual == expected
    assert type(actual) is type(expected)


@pytest.mark.parametrize(
    ("validator", "value"),
    [
        (validators.validate_number, np.nan),
        (validators.validate_number, True),
        (validators.validate_integer, np.inf),
        (validators.validate_open_proportion, 1),
        (validators.validate_labels, []),
        (validators.validate_times, []),
        (validators.validate_grey_zone, [0.9, 0.9, 0.9]),
        (validate_weights, (1.5, -0.5)),
        (validate_weights, {"abundance": 1}),
    ],
)
def test_validator_names_the_argument_in_its_error(validator, value):
    with pytest.raises(InputError) as raised:
        validator("argument", value)
    assert raised.value.argument == "argument"
