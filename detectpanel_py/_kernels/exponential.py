"""The exponential and logistic functions of SIMD vectors. LLVM would call the scalar `exp` for each lane.

Both reduce the argument to `k * log(2) + remainder` with an integer k, approximate `exp(remainder)`, and
multiply it by 2^k.
"""

import math

from .compiler import subroutine
from .simd import Vector, broadcast, maximum, muladd, shift_into_exponent

_MIN_EXPONENT = -700.0  # exp() of this is still a normal double.
_LOG2_E = 1.4426950408889634
_LOG_2 = 0.6931471805599453
# log(2) in two parts, so that k times the first is exact (Cody and Waite's argument reduction).
_LOG_2_HIGH = 0.6931471803691238
_LOG_2_LOW = 1.9082149292705877e-10
# Adding this rounds to an integer k, and leaves the biased exponent of 2^k in the low bits.
_ROUNDING_SHIFT = 1.5 * 2.0**52 + 1023
_TAYLOR_COEFFICIENTS = tuple(1 / math.factorial(power) for power in range(14))


@subroutine
def compute_negative_exp(magnitude: Vector) -> Vector:
    """Return `exp(-magnitude)` for `magnitude >= 0`, to about 1 ulp, by a Taylor series of degree 13."""
    exponent = maximum(-magnitude, _MIN_EXPONENT)
    shifted = muladd(exponent, _LOG2_E, _ROUNDING_SHIFT)
    binary_exponent = shifted - _ROUNDING_SHIFT
    remainder = muladd(binary_exponent, -_LOG_2_HIGH, exponent)
    remainder = muladd(binary_exponent, -_LOG_2_LOW, remainder)
    square = remainder * remainder
    # Even and odd powers are summed separately: two short dependency chains pipeline better than a long one.
    even_terms = broadcast(_TAYLOR_COEFFICIENTS[12])
    odd_terms = broadcast(_TAYLOR_COEFFICIENTS[13])
    for power in range(10, 0, -2):
        even_terms = muladd(even_terms, square, _TAYLOR_COEFFICIENTS[power])
        odd_terms = muladd(odd_terms, square, _TAYLOR_COEFFICIENTS[power + 1])
    expm1 = muladd(muladd(odd_terms, remainder, even_terms), square, remainder)
    return (1.0 + expm1) * shift_into_exponent(shifted)


@subroutine
def compute_negative_expit(magnitude: Vector) -> Vector:
    """Return `1 / (1 + exp(magnitude))` for `magnitude >= 0`, to about 14 digits.

    The exponential is the [5/5] Padé approximant, so that one division serves it and the logistic function.
    """
    exponent = maximum(-magnitude, _MIN_EXPONENT)
    shifted = muladd(exponent, _LOG2_E, _ROUNDING_SHIFT)
    remainder = muladd(shifted - _ROUNDING_SHIFT, -_LOG_2, exponent)
    square = remainder * remainder
    even_terms = muladd(muladd(square, 30.0, 3360.0), square, 30240.0)
    odd_terms = muladd(square + 420.0, square, 15120.0)
    numerator = muladd(odd_terms, remainder, even_terms) * shift_into_exponent(shifted)
    denominator = muladd(odd_terms, -remainder, even_terms)
    return numerator / (numerator + denominator)
