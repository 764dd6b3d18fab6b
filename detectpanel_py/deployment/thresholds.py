"""The policy by which a recalibration sets a binary model's threshold and grey zone."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit

from ..discovery.results import Nested
from ..discovery.settings import resolve_unfiltered_settings
from ..errors import Diagnostic, InputError, warn
from ..messages import Argument, Message
from ..metrics.delong import count_subjects_by_class
from ..metrics.scored_samples import ScoredSamples
from ..metrics.thresholds import (
    TARGET_METHODS,
    compute_target_thresholds,
    count_required_subjects,
    resolve_grey_zone,
)
from ..model.derivation import ThresholdSet
from ..model.panel_model import PanelModel
from .changes import THRESHOLD_TARGET_SETTINGS, get_threshold_targets

_DEFAULT_FIXED_THRESHOLD = 0.5


class ThresholdPolicy(NamedTuple):
    """A threshold method with its targets."""

    method: str
    targets: dict[str, Any]  # the values of `THRESHOLD_TARGET_SETTINGS`, as a `Change` records them
    is_requested: bool  # whether the caller gave any threshold argument

    @classmethod
    def from_arguments(cls, model: PanelModel, nested: Nested | None, arguments: dict[str, Any]) -> Self:
        """Return the model's policy, overridden by those threshold `arguments` that are not None."""
        if not model.outcome.has_threshold:
            model.outcome.reject_arguments(**arguments)
        overrides = {name: value for name, value in arguments.items() if value is not None}
        method = arguments["threshold_method"]
        if method is None:
            method = model.threshold_method
        targets = get_threshold_targets(model, nested)
        if method != model.threshold_method:
            targets |= {"threshold_target": None, "threshold_confidence": None}
        if overrides:
            settings = resolve_unfiltered_settings(**targets | overrides | {"threshold_method": method})
            validated = settings.to_dict()
            targets = {name: validated[name] for name in THRESHOLD_TARGET_SETTINGS}
        return cls(method, targets, is_requested=bool(overrides))

    @property
    def is_fixed(self) -> bool:
        """Whether the threshold is a stated risk, which a recalibration does not move."""
        return self.method == "fixed"

    @property
    def uses_prevalence(self) -> bool:
        """Whether the threshold is set to the prevalence.

        For calibrated risks that maximises Youden's index, with less variance than a search would have.
        """
        return not self.is_fixed and self.method not in TARGET_METHODS

    def _check_subject_count(self, rate_name: str, target: float, scored: ScoredSamples) -> bool:
        """Return whether `scored` has enough subjects to set a threshold for a sensitivity or specificity.

        If not, this raises `InputError` for a policy that the caller requested, and warns otherwise.
        """
        rate_index = TARGET_METHODS.index(rate_name)
        class_name = ("cases", "controls")[rate_index]
        subject_count = count_subjects_by_class(scored.y_true, scored.subjects)[rate_index]
        required_count = count_required_subjects(target, self.targets["threshold_confidence"])
        if subject_count >= required_count:
            return True
        cause = (
            f"A threshold for a {rate_name} of {target:g} needs {required_count:,} {class_name}, and there "
            f"are {subject_count}"
        )
        if self.is_requested:
            raise InputError(f"{cause}.", f"Add {class_name}, or lower the target.")
        warn(
            Diagnostic(
                "too_few_subjects_for_target",
                f"{cause}, so the existing threshold was only converted to the recalibrated scale.",
                f"Add {class_name} to set the threshold on the new samples.",
                values={"n_subjects": subject_count, "n_required": required_count},
            )
        )
        return False

    def drop_unsupported_targets(self, scored: ScoredSamples) -> Self:
        """Return the policy without the targets for which `scored` has too few subjects."""
        targets = dict(self.targets)
        if self.method in TARGET_METHODS:
            if targets["threshold_target"] is None:
                warn(
                    Diagnostic(
                        "threshold_target_unknown",
                        f"The model does not record the target {self.method} of its threshold, so the "
                        "existing threshold was only converted to the recalibrated scale.",
                        Message(
                            "Give ", Argument("threshold_target"), " to set the threshold on the new samples."
                        ),
                    )
                )
            elif not self._check_subject_count(self.method, targets["threshold_target"], scored):
                targets["threshold_target"] = None
        if targets["grey_zone"]:
            zone_targets = zip(TARGET_METHODS, targets["grey_zone"], strict=True)
            if not all(self._check_subject_count(name, target, scored) for name, target in zone_targets):
                targets["grey_zone"] = None
        return self._replace(targets=targets)

    def apply_fixed_threshold(self, thresholds: ThresholdSet) -> ThresholdSet:
        """Return `thresholds` with the fixed threshold that the caller requested, if any."""
        if not (self.is_fixed and self.is_requested):
            return thresholds
        target = self.targets["threshold_target"]
        threshold = _DEFAULT_FIXED_THRESHOLD if target is None else target
        return thresholds._replace(threshold=threshold, method=self.method)

    def apply_targets(
        self, thresholds: ThresholdSet, out_of_fold: ScoredSamples, in_sample: ScoredSamples
    ) -> ThresholdSet:
        """Return `thresholds`, set again wherever the policy has a target.

        Both sets of scores are log odds on the scale of the recalibrated model.
        """
        confidence = self.targets["threshold_confidence"]

        def compute_threshold(rate_name: str, target: float) -> float:
            (log_odds,) = compute_target_thresholds(out_of_fold, in_sample, rate_name, [target], confidence)
            return float(expit(log_odds))

        thresholds = self.apply_fixed_threshold(thresholds)._replace(method=self.method)
        target = self.targets["threshold_target"]
        if self.method in TARGET_METHODS and target is not None:
            thresholds = thresholds._replace(threshold=compute_threshold(self.method, target))
        if self.targets["grey_zone"]:
            low, high = map(compute_threshold, TARGET_METHODS, self.targets["grey_zone"])
            thresholds = thresholds._replace(
                grey_zone=np.array(resolve_grey_zone(low, high, thresholds.threshold))
            )
        return thresholds
