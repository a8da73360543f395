"""exp and log as straight-line arithmetic, so that loops over them vectorise.

The C library's versions are calls, which a compiler cannot spread over vector lanes. These are within two
units in the last place, and agree with NumPy at 0, subnormals, infinity and NaN.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from crossentropy.core.jit import kernel

# ln 2 in two parts. The first ends in 20 zero bits, so its product with any exponent is exact.
_LN2_HIGH = 0.6931471803691238
_LN2_LOW = 1.9082149292705877e-10
_ROUNDER = 1.5 * 2.0**52  # Adding this leaves the nearest integer in the low bits.
_ROUNDER_BITS = int(np.float64(_ROUNDER).view(np.int64))
_ROOT_HALF_BITS = int(np.sqrt(0.5).view(np.int64))
_SMALLEST_NORMAL = 2.0**-1022
_EXP = tuple(1 / math.factorial(power) for power in range(14))
_ATANH = tuple(2 / power for power in range(3, 22, 2))


def _reinterpret(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))


@intrinsic
def to_bits(_context: Any, _value: Any) -> Any:
    """The 64 bits of a float, as an integer. For use inside kernels."""
    return types.int64(types.float64), _reinterpret


@intrinsic
def from_bits(_context: Any, _bits: Any) -> Any:
    """The inverse of `to_bits`."""
    return types.float64(types.int64), _reinterpret


@kernel(inline=True)
def exp(x: float) -> float:
    """e^x = 2^k e^r, with k the integer nearest x / ln 2 and e^r from its Taylor series."""
    x = np.float64(x)
    x = -746.0 if x < -746.0 else x
    x = 710.0 if x > 710.0 else x
    rounded = x * (1 / math.log(2.0)) + _ROUNDER
    k = rounded - _ROUNDER
    r = (x - k * _LN2_HIGH) - k * _LN2_LOW
    c, square = _EXP, r * r
    even = c[2] + square * (c[4] + square * (c[6] + square * (c[8] + square * (c[10] + square * c[12]))))
    odd = c[3] + square * (c[5] + square * (c[7] + square * (c[9] + square * (c[11] + square * c[13]))))
    series = 1.0 + (r + square * (even + r * odd))
    # 2^k as two factors, each a normal number even where the result is subnormal or overflows.
    power = to_bits(rounded) - _ROUNDER_BITS
    half = power >> 1
    return series * from_bits((half + 1023) << 52) * from_bits((power - half + 1023) << 52)


@kernel(inline=True, inner=True)
def atanh_excess(s: float) -> float:
    """2 atanh(s) / s - 2, for |s| up to 0.172."""
    c, square = _ATANH, s * s
    fourth = square * square
    even = c[0] + fourth * (c[2] + fourth * (c[4] + fourth * (c[6] + fourth * c[8])))
    odd = c[1] + fourth * (c[3] + fourth * (c[5] + fourth * (c[7] + fourth * c[9])))
    return square * (even + square * odd)


@kernel(inline=True, inner=True)
def _reduced(x: float) -> tuple[float, float, float]:
    """(k, f, s) with x = 2^k (1 + f) and ln(1 + f) = 2 atanh s, for 1 + f within a factor sqrt 2 of 1."""
    bits = to_bits(x)
    power = (bits - _ROOT_HALF_BITS) >> 52
    f = from_bits(bits - (power << 52)) - 1.0
    return from_bits(power + _ROUNDER_BITS) - _ROUNDER, f, f / (2.0 + f)


@kernel(inline=True, inner=True)
def bare_log(x: float) -> float:
    """ln x without the costly last digit and special cases: 0 and subnormals give about -709."""
    k, _, s = _reduced(x)
    return k * math.log(2.0) + s * (2.0 + atanh_excess(s))


@kernel(inline=True)
def log(x: float) -> float:
    """ln x, for any x."""
    x = np.float64(x)
    subnormal = x < _SMALLEST_NORMAL
    k, f, s = _reduced(x * 2.0**54 if subnormal else x)
    k -= 54.0 if subnormal else 0.0
    # 2s = f - sf, which keeps the rounding of the division out of the leading term.
    result = k * _LN2_HIGH + (f + (k * _LN2_LOW - s * (f - atanh_excess(s))))
    result = result if x < np.inf else x
    result = -np.inf if x == 0.0 else result
    return np.nan if x < 0.0 else result


@kernel(inline=True)
def log1p(x: float) -> float:
    """ln(1 + x), accurate for small x: what the sum rounded away is put back to first order."""
    total = 1.0 + x
    lost = (x - (total - 1.0)) / total
    return log(total) + (lost if 0.0 < total < np.inf else 0.0)
