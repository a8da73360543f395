"""A float matrix of either layout as one type, so that a kernel reads the caller's array without a copy."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from crossentropy.core.jit import Array, readonly


def flattened(matrix: Array) -> tuple[Array, int, int]:
    """(cells, row_step, column_step), with matrix[i, j] = cells[i * row_step + j * column_step].

    One of the steps is 1. Cells are float32 or float64; only other types and odd strides are copied.
    """
    if matrix.dtype not in (np.float64, np.float32) or not matrix.flags.aligned:
        matrix = matrix.astype(np.float64, order="K")
    rows, columns = matrix.shape
    if matrix.flags.c_contiguous:
        return readonly(matrix.reshape(-1), matrix.dtype), max(columns, 1), 1
    row_step, column_step = (stride // matrix.itemsize for stride in matrix.strides)
    if not ((row_step == 1 and column_step >= rows) or (column_step == 1 and row_step >= columns)):
        return flattened(np.ascontiguousarray(matrix))
    span = (rows - 1) * row_step + (columns - 1) * column_step + 1
    return as_strided(matrix, (span,), (matrix.itemsize,), writeable=False), row_step, column_step
