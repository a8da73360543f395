"""Vectors and matrices inside kernels, as views of a flat buffer.

Slicing and `reshape` would do, but they count references and check shapes on every call, which is most of the
time of a small layer, and they compile slowly. Nothing here checks anything.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array


def _view(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    buffer, start, *shape = arguments
    source = context.make_array(signature.args[0])(context, builder, buffer)
    view = context.make_array(signature.return_type)(context, builder)
    strides = [builder.mul(source.itemsize, size) for size in shape[1:]] + [source.itemsize]
    populate_array(view, builder.gep(source.data, [start]), shape, strides, source.itemsize, meminfo=None)
    return view._getvalue()


@intrinsic
def vector(_context: Any, buffer: Any, _start: Any, _length: Any) -> Any:
    """Part of a contiguous array, from flat position `start`. The view must not outlive the array."""
    return buffer.copy(ndim=1)(buffer, types.intp, types.intp), _view


@intrinsic
def matrix(_context: Any, buffer: Any, _start: Any, _rows: Any, _columns: Any) -> Any:
    """The same as a row-major matrix."""
    return buffer.copy(ndim=2)(buffer, types.intp, types.intp, types.intp), _view


@intrinsic
def readonly_matrix(_context: Any, buffer: Any, _start: Any, _rows: Any, _columns: Any) -> Any:
    """The same, of the type that `readonly` gives, so that a kernel which takes both is compiled once."""
    return buffer.copy(ndim=2, readonly=True)(buffer, types.intp, types.intp, types.intp), _view
