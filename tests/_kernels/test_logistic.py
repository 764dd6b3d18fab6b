"""The inverse link and the generated code. test_panel_fits.py tests the solver's results."""

import re

import numba
import numpy as np
from numpy.testing import assert_allclose
from scipy.special import expit

from detectpanel_py._kernels.logistic import compute_probabilities, fit_logistic
from detectpanel_py._kernels.logistic_derivatives import allocate_workspace
from detectpanel_py._kernels.simd import LANE_COUNT, any_lane

# x86 marks packed doubles with pd and scalar ones with sd. Arm uses .2d, and d registers.
PACKED_INSTRUCTION = r"\bv?(?:mul|div|fn?m(?:add|sub)\d*)pd\b|\bf(?:mul|div|mla)\b.*\.2d"
SCALAR_INSTRUCTION = r"\bv?(?:mul|div|fn?m(?:add|sub)\d*)sd\b|\bf(?:mul|div|madd)\s+d\d"
SCALAR_EXP_CALL = r"(?:\$|\s)_?exp(?:@\w+)?(?:,|$)"


def test_compute_probabilities_matches_scipy():
    moderate = np.append(np.random.default_rng(0).uniform(-30, 30, 5001), 0)
    assert_allclose(compute_probabilities(moderate, is_penalised=False), expit(moderate), rtol=1e-15)
    extreme = np.append(moderate, [-690, 690])
    assert_allclose(compute_probabilities(extreme, is_penalised=True), expit(extreme), rtol=1e-15)


def test_compute_probabilities_saturates_as_glm_does():
    epsilon = np.finfo(float).eps
    probabilities = compute_probabilities(np.array([-31.0, -1e9, 31, 1e9]), is_penalised=False)
    assert probabilities.tolist() == [epsilon / (1 + epsilon)] * 2 + [1 - epsilon] * 2


def test_compute_probabilities_is_identical_in_every_lane():
    probabilities = compute_probabilities(np.full(2 * LANE_COUNT + 3, 0.123), is_penalised=False)
    assert len(set(probabilities)) == 1


def test_fit_logistic_compiles_to_vector_instructions():
    @numba.njit
    def fit(workspace, sample_count):
        return any_lane(fit_logistic(workspace, sample_count, 0.0)[0])

    fit.compile((numba.typeof(allocate_workspace(1, 1)), numba.int64))
    assembly = fit.inspect_asm(fit.signatures[0])
    packed_count = len(re.findall(PACKED_INSTRUCTION, assembly))
    scalar_count = len(re.findall(SCALAR_INSTRUCTION, assembly))
    assert packed_count > 10 * max(scalar_count, 5)
    assert not re.search(SCALAR_EXP_CALL, assembly, re.MULTILINE)
