"""A float64 matrix times a vector, for a matrix that is on its way in from memory.

BLAS reads four neighbouring lines at once, which confuses the processor's prefetcher where lines are short.
Here the four come from the four quarters of the matrix, and so form steady streams.
"""

from typing import Any

import numpy as np
from numba import carray, types
from numba.extending import intrinsic

from crossentropy.core.jit import Array, kernel


@kernel(inner=True)
def add_matvec(matrix: Array, vector: Array, out: Array) -> None:
    """out += matrix @ vector, where the matrix's rows or its columns are contiguous.

    `vector` and `out` are contiguous, of any shape, and only as many cells as the matrix needs are touched.
    """
    (rows, columns), (row_bytes, column_bytes) = matrix.shape, matrix.strides
    address, factors, totals = _address(matrix), _address(vector), _address(out)
    one_long_column = columns == 1 and row_bytes == 8
    if column_bytes == 8 and not one_long_column:
        _dots(address, row_bytes, rows, columns, factors, totals)
    else:
        _mixture(address, column_bytes, columns, rows, factors, totals)


@kernel(inner=True, reorder=True)
def _dots(address: int, stride: int, count: int, length: int, vector: int, out: int) -> None:
    factors, totals, quarter = _line(vector, length), _line(out, count), count // 4
    for i in range(quarter):
        a, b, c, d = _lines(address + i * stride, quarter * stride, length)
        first = second = third = fourth = 0.0
        for j in range(length):
            first += a[j] * factors[j]
            second += b[j] * factors[j]
            third += c[j] * factors[j]
            fourth += d[j] * factors[j]
        totals[i] += first
        totals[i + quarter] += second
        totals[i + 2 * quarter] += third
        totals[i + 3 * quarter] += fourth
    for i in range(4 * quarter, count):
        a, first = _line(address + i * stride, length), 0.0
        for j in range(length):
            first += a[j] * factors[j]
        totals[i] += first


@kernel(inner=True, reorder=True)
def _mixture(address: int, stride: int, count: int, length: int, vector: int, out: int) -> None:
    factors, totals, quarter = _line(vector, count), _line(out, length), count // 4
    for i in range(quarter):
        a, b, c, d = _lines(address + i * stride, quarter * stride, length)
        first, second = factors[i], factors[i + quarter]
        third, fourth = factors[i + 2 * quarter], factors[i + 3 * quarter]
        for j in range(length):
            totals[j] += first * a[j] + second * b[j] + third * c[j] + fourth * d[j]
    for i in range(4 * quarter, count):
        a, first = _line(address + i * stride, length), factors[i]
        for j in range(length):
            totals[j] += first * a[j]


@kernel(inline=True, inner=True)
def _lines(address: int, gap: int, length: int) -> tuple[Array, Array, Array, Array]:
    return (
        _line(address, length), _line(address + gap, length),
        _line(address + 2 * gap, length), _line(address + 3 * gap, length),
    )  # fmt: skip


@kernel(inline=True, inner=True)
def _line(address: int, length: int) -> Array:
    """The floats at an address. Unlike a slice of a strided view, loops over them vectorise."""
    return carray(_pointer(address), length)


@kernel(inline=True, inner=True)
def _address(array: Array) -> Any:
    return np.intp(array.ctypes.data)


@intrinsic
def _pointer(_context: Any, _address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return types.CPointer(types.float64)(types.intp), generate
