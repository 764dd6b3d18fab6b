"""Which of several assays are worth running."""

from ..assays import describe_absent_assays, describe_assay_gain, describe_required_assays
from ..contents import ReportContents
from ..estimates import list_model_estimates
from ..verdict import Verdict, get_verdict


def describe_assays(contents: ReportContents) -> list[str]:
    """Return the sentences on a discovery's several assays; none for one assay."""
    nested = contents.nested
    if nested is None or nested.per_assay.empty:
        return []
    estimates = [estimate for estimate in list_model_estimates(contents) if estimate.source is nested]
    verdicts = [get_verdict(contents, estimate) for estimate in estimates]
    single_assays = nested.per_assay.iloc[:-1].to_dict("records")
    if Verdict.BIASED in verdicts:
        comparison = "The assays cannot be compared until the main limitation is resolved."
    elif Verdict.BETTER_THAN_CHANCE in verdicts or any(
        map(nested.outcome.metric.is_better_than_null, single_assays)
    ):
        comparison = describe_assay_gain(nested)
    else:
        comparison = "No assay was shown to do better than chance, alone or in combination."
    required_assays = "" if contents.model is None else describe_required_assays(nested, contents.model)
    return [comparison, required_assays, describe_absent_assays(nested)]
