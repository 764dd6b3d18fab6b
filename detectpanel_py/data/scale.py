"""Resolution of an assay's measurement scale, from the user's preset and the distribution of the values."""

import math
from dataclasses import replace

import numpy as np

from ..config.presets import is_count_preset, is_linear_transform
from ..errors import Diagnostic, InputError, ScaleError, warn
from ..messages import Argument, Message
from .assay import Assay
from .assay_spec import (
    COUNT_SCALES,
    CT_SCALES,
    LINEAR_SCALES,
    AssaySpec,
    find_small_fractional_samples,
    has_fractional_negatives,
)
from .detection import LOW_CT_CODES, MAX_CYCLE
from .value_profile import MAX_LOG_VALUE, ValueProfile

# Between these medians, values may be raw Ct after preamplification, or delta Ct against ribosomal RNA.
MAX_DELTA_CT_MEDIAN = 10
MIN_RAW_CT_MEDIAN = 20
_MIN_RAW_CT = 10
_MIN_FINAL_CYCLE = 40
_MAX_PLAUSIBLE_LOG = 1000
_MAX_COUNT_MEDIAN = 100_000
_MIN_DETECTED_INTENSITY = 1000
_MIN_TRANSCRIPTOME_SIZE = 5000
_MIN_AMOUNT_SKEW = 5  # the ratio of the 99th percentile to the median
_MAX_PERCENTAGE = 100.5  # It allows for rounding.
# Below this fraction of prior_count, log2(value + prior_count) is linear in the value to within 5%.
_MIN_MEDIAN_TO_PRIOR_RATIO = 0.1
_LOG_OR_CT_REMEDY = Message(
    "Use ", Argument("preset", "log"), " for logarithms, or ", Argument("preset", "ct"), " for Ct values."
)
_INTENSITY_REMEDY = Message("Use ", Argument("preset", "intensity"), " for intensities or concentrations.")
_PROPORTION_REMEDY = Message("Use ", Argument("preset", "proportion"), " for proportions.")


def resolve_assay_spec(
    assay: Assay,
    preset: str | None,
    transform_method: str,
    missing_is_low: bool,
    layer: str | None = None,
    *,
    prior_count: float | None = None,
) -> AssaySpec:
    """Return the specification of training values.

    `prior_count` is what the transform adds before a logarithm, or None if it adds nothing.

    Raises:
        ScaleError: If the values contradict `preset` or `transform_method`.
    """
    profile = ValueProfile(assay)
    if is_linear_transform(transform_method):
        AssaySpec("counts" if transform_method == "log2_cpm" else "linear").check_sign(assay)
    if transform_method == "log2_cpm":
        scale = _resolve_count_scale(assay, profile, preset)
    elif transform_method == "log2":
        scale = _resolve_linear_scale(assay, profile, preset)
        _warn_of_small_amounts(profile, prior_count)
    elif transform_method == "ct":
        scale = _resolve_ct_scale(assay, profile, preset)
    else:
        scale = _resolve_untransformed_scale(profile, preset)
    spec = AssaySpec(scale, layer, zero_is_undetected=missing_is_low and scale in LINEAR_SCALES)
    spec.check_ct_codes(assay)
    return record_training_values(spec, assay)


def record_training_values(spec: AssaySpec, assay: Assay) -> AssaySpec:
    """Return `spec` with the fields that summarise training values computed from `assay`."""
    profile = ValueProfile(assay)
    median = _compute_ct_median(profile) if spec.scale in CT_SCALES else profile.get_quantile(0.5)
    return replace(
        spec,
        accepts_small_values=spec.scale in COUNT_SCALES and bool(find_small_fractional_samples(assay).any()),
        typical_value=None if math.isnan(median) else float(f"{median:.2g}"),
    )


def _are_counts(profile: ValueProfile) -> bool:
    """Return whether the values are whole, estimated or scaled counts."""
    return profile.is_integer or _is_estimated_counts(profile) or profile.is_scaled_counts


def _resolve_count_scale(assay: Assay, profile: ValueProfile, preset: str | None) -> str:
    """Return "counts" or "normalized_counts". Only the preset "counts" accepts values that resemble logs."""
    are_counts = _are_counts(profile)
    if preset == "counts":
        evidence_and_remedy = None
    elif is_count_preset(preset):
        evidence_and_remedy = _find_evidence_against_sparse_counts(profile)
    else:
        evidence_and_remedy = _find_evidence_against_counts(profile, are_counts)
    if evidence_and_remedy is not None:
        evidence, remedy = evidence_and_remedy
        raise ScaleError(
            f"The values do not look like counts: {evidence}. Converting them to log2 counts per million "
            "would distort them.",
            Message(
                assay.count_layer_hint,
                remedy,
                " If they are counts, pass ",
                Argument("preset", "counts"),
                ".",
            ),
        )
    return "counts" if are_counts else "normalized_counts"


def _find_evidence_against_counts(profile: ValueProfile, are_counts: bool) -> tuple[str, Message] | None:
    """Return why the values are neither counts nor normalised counts, and the remedy; or None."""
    if _is_relative_abundance(profile):
        return "they are fractions or percentages", _PROPORTION_REMEDY
    evidence_of_logarithms = _find_evidence_of_logarithms(profile)
    if evidence_of_logarithms is not None:
        return evidence_of_logarithms
    if profile.get_quantile(0.5) > _MAX_COUNT_MEDIAN:
        return f"their median is {profile.get_quantile(0.5):.3g}", _INTENSITY_REMEDY
    if _has_detection_gap(profile):
        return "many are zero or missing, yet none is small", _INTENSITY_REMEDY
    if not are_counts and not _is_normalized_sequencing(profile):
        return "they have decimals, and do not add up to a million in each sample", _INTENSITY_REMEDY
    return None


def _find_evidence_against_sparse_counts(profile: ValueProfile) -> tuple[str, Message] | None:
    """Return why values declared as sparse counts are logarithms or Ct values, and the remedy; or None.

    Relative abundances are accepted, because they give the same CPM as their counts.
    """
    return None if _is_relative_abundance(profile) else _find_evidence_of_logarithms(profile)


def _find_evidence_of_logarithms(profile: ValueProfile) -> tuple[str, Message] | None:
    """Return why supposed counts resemble logarithms or Ct values, and the remedy; or None."""
    if profile.is_logarithmic or (profile.maximum <= MAX_LOG_VALUE and not profile.is_integer):
        return f"the largest is only {profile.maximum:.3g}, as for logarithms or Ct values", _LOG_OR_CT_REMEDY
    return None


def _is_relative_abundance(profile: ValueProfile) -> bool:
    """Return whether the values are fractions of at most 1, or percentages."""
    return not profile.is_integer and (profile.maximum <= 1 or _is_percentages(profile))


def _is_percentages(profile: ValueProfile) -> bool:
    """Return whether the values of nearly every sample sum to 100."""
    return bool(np.allclose(profile.total_range, 100, rtol=0.005))


def _has_detection_gap(profile: ValueProfile) -> bool:
    """Return whether many values are undetected and none is small, whereas counts extend down to 1."""
    return profile.undetected_fraction >= 0.05 and profile.get_quantile(0.01) >= _MIN_DETECTED_INTENSITY


def _is_estimated_counts(profile: ValueProfile) -> bool:
    """Return whether the values resemble those of RSEM or salmon, where many small ones are integers."""
    return profile.small_integer_fraction >= 0.25 and profile.get_quantile(0.01) <= 5


def _is_normalized_sequencing(profile: ValueProfile) -> bool:
    """Return whether the values resemble TPM, with or without some features removed, or FPKM."""
    lower_total, upper_total = profile.total_range
    is_per_million = lower_total >= 0.7e6 and upper_total <= 1.001e6
    is_transcriptome = profile.feature_count >= _MIN_TRANSCRIPTOME_SIZE
    reaches_zero = profile.undetected_fraction >= 0.02 and profile.get_quantile(0.01) < 2
    return is_per_million or (is_transcriptome and reaches_zero and profile.maximum > MAX_LOG_VALUE)


def _resolve_linear_scale(assay: Assay, profile: ValueProfile, preset: str | None) -> str:
    """Return "proportion" or "linear". Only the preset "concentration" accepts values that resemble logs."""
    if preset in ("intensity", "proportion") and profile.is_logarithmic and not _is_percentages(profile):
        raise ScaleError(
            Message(
                Argument("preset", preset),
                " takes the logarithm of the values, but they look like logarithms or Ct values already: the "
                f"largest is {profile.maximum:.3g}, and they vary little.",
            ),
            Message(
                _LOG_OR_CT_REMEDY,
                " If they are small linear amounts, use ",
                Argument("preset", "concentration"),
                ".",
            ),
        )
    if preset != "proportion":
        return "linear"
    maximum = assay.totals.maximum.max()  # Unlike `profile.maximum`, it includes a code such as 999.
    if maximum > _MAX_PERCENTAGE:
        raise ScaleError(
            f"The values reach {maximum:.4g}, but a proportion is at most 1, and a percentage at most 100.",
            Message(
                "Use ",
                Argument("preset", "sparse_counts"),
                " for counts or counts per million, or ",
                Argument("preset", "intensity"),
                " for intensities. If the large values are codes for a missing value, mark them as missing.",
            ),
        )
    return "proportion"


def _warn_of_small_amounts(profile: ValueProfile, prior_count: float | None) -> None:
    """Warn if most amounts are so far below `prior_count` that log2(value + prior_count) is nearly linear."""
    median = profile.get_quantile(0.5)
    if prior_count is None or not median < _MIN_MEDIAN_TO_PRIOR_RATIO * prior_count:
        return
    # A power of ten that lifts all but the lowest percentile of the values above prior_count.
    factor = 10.0 ** math.ceil(math.log10(prior_count / profile.get_quantile(0.01)))
    warn(
        Diagnostic(
            "amounts_too_small",
            f"The values have a median of {median:.2g}, far below the {prior_count:g} that is added before "
            "their logarithm is taken. The logarithm therefore has almost no effect, and a few high values "
            "can dominate the model.",
            f"Express the values in a smaller unit, for example by multiplying them by {factor:,.0f}. Use "
            "the same unit for new samples.",
            values={"factor": factor},
        )
    )


def _resolve_untransformed_scale(profile: ValueProfile, preset: str | None) -> str:
    """Return "log" if the preset says so and the values are plausible logarithms, or else "untransformed"."""
    if preset != "log":
        return "untransformed"
    if profile.sentinel is not None:
        raise ScaleError(
            f"The values are on a log scale except for {profile.sentinel:g}, which looks like a code for a "
            "missing value.",
            Message("Mark it as missing, or use ", Argument("preset", "ct"), " if these are Ct values."),
        )
    if profile.maximum <= _MAX_PLAUSIBLE_LOG:
        return "log"
    warn(
        Diagnostic(
            "linear_values_untransformed",
            f"The values reach {profile.maximum:,.0f}, so they are not logarithms. They are modelled without "
            "a logarithm, so a few high values can dominate the model.",
            Message("Use ", Argument("preset", "intensity"), ", which takes their logarithm first."),
        )
    )
    return "untransformed"


def _compute_ct_median(profile: ValueProfile) -> float:
    """Return the median of the values that cannot be codes for "not detected", or NaN if there are none."""
    values = profile.measurements
    cycles = values[(np.abs(values) < _MIN_FINAL_CYCLE) & ~np.isin(values, LOW_CT_CODES)]
    return float(np.median(cycles)) if len(cycles) else math.nan


def _resolve_ct_scale(assay: Assay, profile: ValueProfile, preset: str | None) -> str:
    """Return "raw_ct", "delta_ct", or "ct" if both are possible. The median decides, as it is robust."""
    values_above_limit = profile.measurements[profile.measurements > MAX_CYCLE]
    max_code_count = max(3, 0.05 * len(profile.measurements))
    if len(np.unique(values_above_limit)) > max_code_count:
        raise ScaleError(
            f"The values reach {profile.maximum:.3g}, but Ct values end at {MAX_CYCLE:g}.",
            Message(
                "Use ",
                Argument("preset", "intensity"),
                " for linear quantities, or ",
                Argument("preset", "counts"),
                ".",
            ),
        )
    if preset in ("raw_ct", "delta_ct"):
        return preset
    median = _compute_ct_median(profile)
    if math.isnan(median) or median >= MIN_RAW_CT_MEDIAN:
        return "raw_ct"
    return "delta_ct" if median < MAX_DELTA_CT_MEDIAN or has_fractional_negatives(assay) else "ct"


def resolve_platform_preset(
    assay: Assay, training: AssaySpec, *, has_library: bool, is_paired: bool = False
) -> str:
    """Return the preset for the values of another platform than a model's own.

    Args:
        assay: The other platform's values, for which the user gave no preset.
        training: The specification of the model's training values.
        has_library: Whether the assay has enough features for their total to be a library size.
        is_paired: Whether the same samples were also measured on the model's platform.
    """
    profile = ValueProfile(assay)
    if training.scale == "untransformed" and (training.typical_value or 0) > MAX_LOG_VALUE:
        return "log"  # The model uses linear values without a transform.
    training_is_linear = training.scale in LINEAR_SCALES
    is_proportion = profile.total_range[1] < 1.5
    is_skewed = profile.get_quantile(0.99) > 3 * profile.get_quantile(0.5)
    is_large = profile.maximum > MAX_LOG_VALUE and (profile.is_integer or is_skewed)
    is_linear = is_proportion or is_large or (profile.is_integer and training_is_linear)
    if profile.has_negative_values or _is_in_raw_ct_range(profile) or not is_linear:
        return _resolve_log_or_ct(profile, training, is_paired)
    if has_library and (training.scale in COUNT_SCALES or (profile.is_integer and not training_is_linear)):
        return "counts"
    return "proportion" if is_proportion else "concentration"


def infer_preset(assay: Assay) -> str:
    """Return the preset of values that no model describes. Raise `InputError` if they are ambiguous."""
    profile = ValueProfile(assay)
    if profile.has_negative_values:
        return resolve_platform_preset(assay, AssaySpec("log"), has_library=False)
    if _is_percentages(profile) and not profile.is_integer:
        return "proportion"
    if _find_evidence_against_counts(profile, _are_counts(profile)) is None:
        return "counts"
    preset = resolve_platform_preset(assay, AssaySpec("log"), has_library=False)
    is_skewed = profile.get_quantile(0.99) > _MIN_AMOUNT_SKEW * profile.get_quantile(0.5)
    if preset == "log" and is_skewed and not profile.is_logarithmic:
        raise InputError(
            "The values are as small as logarithms, but as skewed as linear amounts.",
            Message(
                "Say what they are: ",
                Argument("preset", "concentration"),
                " or ",
                Argument("preset", "log"),
                ".",
            ),
        )
    return preset


def _is_in_raw_ct_range(profile: ValueProfile) -> bool:
    """Return whether the values, apart from one code, are in the raw Ct range, as log intensities may be."""
    values = profile.measurements
    outliers = values[(values < _MIN_RAW_CT) | (values > MAX_CYCLE)]
    _, outlier_frequencies = np.unique(outliers, return_counts=True)
    code_count = outlier_frequencies.max(initial=0)
    return 2 * len(outliers) < len(values) and len(outliers) - code_count <= 0.02 * len(values)


def _resolve_log_or_ct(profile: ValueProfile, training: AssaySpec, is_paired: bool) -> str:
    """Return "log" or "ct". They have opposite directions, so the wrong one would invert a model."""
    training_is_ct = training.scale in CT_SCALES
    training_preset = "ct" if training_is_ct else "log"
    if training_is_ct == _is_in_raw_ct_range(profile):
        return training_preset
    typical_value = training.typical_value
    if training.scale not in LINEAR_SCALES and typical_value is not None:
        # The training values were delta Ct, or logarithms that are as large as raw Ct.
        resembles_training = (
            typical_value < MIN_RAW_CT_MEDIAN if training_is_ct else typical_value > _MIN_RAW_CT
        )
        if resembles_training:
            return training_preset
    if is_paired:  # The paired samples will reveal a wrong direction.
        return "ct"
    raise InputError(
        "The values could be Ct values, which fall as abundance rises, or logarithms, which rise with it.",
        Message("Say what they are: ", Argument("preset", "ct"), " or ", Argument("preset", "log"), "."),
    )
