"""The weights that forward selection gives to several assays, estimated separately in each set of samples."""

import numpy as np

from .forward import ForwardSearch
from .reliability import Reliability
from .training import Training


def compute_relative_reliability(training: Training, search: ForwardSearch) -> Reliability:
    """Return each input's own reliability and its assay's, as proportions of the most reliable assay's.

    Both have the shape (n_sets, n_inputs). They are at most 1, and are 1 for forced markers and covariates,
    which were not screened.
    """
    of_assay = np.ones(search.ridge.shape)
    of_features = np.ones(search.ridge.shape)
    if training.assays is None or training.assay_null_model is None:
        return Reliability(of_assay, of_features)
    statistics = search.compute_statistics()
    assay_codes = training.assays[training.forced :]
    highest = np.zeros((len(statistics), 1))
    for code in np.unique(assay_codes).tolist():
        markers = training.forced + np.flatnonzero(assay_codes == code)
        estimate = training.assay_null_model.estimate_reliability(
            code, statistics[:, markers], len(search.targets)
        )
        of_assay[:, markers] = estimate.of_assay
        of_features[:, markers] = estimate.of_features
        highest = np.maximum(highest, estimate.of_assay)
    return Reliability(*(values / np.maximum(highest, values) for values in (of_assay, of_features)))
