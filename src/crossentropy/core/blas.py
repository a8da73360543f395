"""Matrix products for kernels, straight from SciPy's BLAS.

Numba's np.dot wants contiguous arrays, cannot add to its output and compiles slowly. These functions take any
view that has a unit stride along one axis, in float32 or float64.
"""

from typing import Any

import numpy as np
from llvmlite import binding
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic

from crossentropy.core.jit import Array, kernel

_PLAIN, _TRANSPOSED = ord("N"), ord("T")


def _routine(name: str, arguments: int) -> Any:
    """A Fortran routine, linked by name so that the kernels which call it can be cached."""
    address = get_cython_function_address("scipy.linalg.cython_blas", name)
    binding.add_symbol(f"crossentropy_{name}", address)
    return types.ExternalFunction(f"crossentropy_{name}", types.void(*[types.intp] * arguments))


_sgemm, _dgemm = _routine("sgemm", 13), _routine("dgemm", 13)
_sgemv, _dgemv = _routine("sgemv", 11), _routine("dgemv", 11)


@intrinsic
def _at(_context: Any, value: Any) -> Any:
    """The address of a copy of a scalar: Fortran takes every argument by reference."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        slot = cgutils.alloca_once_value(builder, arguments[0])
        return builder.ptrtoint(slot, context.get_value_type(types.intp))

    return types.intp(value), generate


@intrinsic
def _view(_context: Any, matrix: Any) -> Any:
    """(address, rows, columns, bytes a row, bytes a column): one type for every kind of array."""
    result = types.UniTuple(types.intp, 5)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        array = context.make_array(matrix)(context, builder, arguments[0])
        address = builder.ptrtoint(array.data, context.get_value_type(types.intp))
        sizes = cgutils.unpack_tuple(builder, array.shape) + cgutils.unpack_tuple(builder, array.strides)
        return context.make_tuple(builder, result, [address, *sizes])

    return result(matrix), generate


View = tuple[int, int, int, int, int]


@kernel(inner=True)
def product(left: Array, right: Array, out: Array, keep: float) -> None:
    """out = keep * out + left @ right, all of one float type. The rows of `out` must be contiguous."""
    _product(_view(left), _view(right), _view(out), keep, out.itemsize)


@kernel(inner=True)
def _layout(view: View, size: int) -> tuple[bool, np.int32]:
    """Whether the rows are contiguous, and the distance between the contiguous lines."""
    _, rows, columns, row_bytes, column_bytes = view
    if column_bytes == size and (row_bytes >= columns * size or rows == 1):
        return True, np.int32(max(row_bytes // size, columns, 1))
    return False, np.int32(max(column_bytes // size, rows, 1))


@kernel(inner=True)
def _product(left: View, right: View, out: View, keep: float, size: int) -> None:
    """Fortran sees a row-major matrix as its transpose, so it is asked for out' = right' left'."""
    rows, inner, columns = left[1], left[2], right[2]
    (left_by_rows, left_lead), (right_by_rows, right_lead) = _layout(left, size), _layout(right, size)
    one = _at(np.float32(1.0)) if size == 4 else _at(1.0)
    beta = _at(np.float32(keep)) if size == 4 else _at(np.float64(keep))
    m, n, k = _at(np.int32(rows)), _at(np.int32(columns)), _at(np.int32(inner))
    if columns == 1 and inner > 0:
        vector = (
            _at(np.uint8(_TRANSPOSED if left_by_rows else _PLAIN)), k if left_by_rows else m,
            m if left_by_rows else k, one, left[0], _at(left_lead), right[0],
            _at(np.int32(max(right[3] // size, 1))), beta, out[0], _at(np.int32(max(out[3] // size, 1))),
        )  # fmt: skip
        _sgemv(*vector) if size == 4 else _dgemv(*vector)
        return
    matrix = (
        _at(np.uint8(_PLAIN if right_by_rows else _TRANSPOSED)),
        _at(np.uint8(_PLAIN if left_by_rows else _TRANSPOSED)), n, m, k, one, right[0], _at(right_lead),
        left[0], _at(left_lead), beta, out[0], _at(np.int32(max(out[3] // size, columns, 1))),
    )  # fmt: skip
    _sgemm(*matrix) if size == 4 else _dgemm(*matrix)
