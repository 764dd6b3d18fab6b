"""The settings of R's method: its candidate ranking and its exhaustive search."""

from dataclasses import dataclass

from ..config.fields import SettingsGroup, declare_setting
from ..config.validators import make_number_validator, make_weights_validator
from ..types import Weights

validate_detectability_weights = make_weights_validator(("abundance", "detection", "stability"))
validate_preselection_weights = make_weights_validator(("detectability", "auc"))


@dataclass(frozen=True, kw_only=True)
class SearchSettings(SettingsGroup):
    detectability_weights: tuple[float, ...] = declare_setting(
        (0.50, 0.35, 0.15),
        "The weights of abundance, detection and stability in the detectability score.",
        validate_detectability_weights,
        accepts=Weights,
    )
    preselection_weights: tuple[float, ...] = declare_setting(
        (0.5, 0.5),
        "The weights of detectability and AUC in the candidate score.",
        validate_preselection_weights,
        accepts=Weights,
    )
    near_best_tolerance: float = declare_setting(
        0.01, "Panels this close to the best AUC count as tied.", make_number_validator(0)
    )
    max_combinations: float = declare_setting(
        50000, "The maximum number of panels in one search.", make_number_validator(1)
    )
