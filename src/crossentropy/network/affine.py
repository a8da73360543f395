"""A layer's weighted sums, by a product that adds every row's terms in the same order.

BLAS rounds a row differently according to its place in the batch, which in float32 lets a prediction change
with the rows around it. Here a tile of rows by units stays in vector registers from the biases to the ReLU,
which also saves BLAS's copy of the weights and a pass over the sums.
"""

from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic

from crossentropy.core.jit import Array, kernel

# A tile takes three quarters of the vector registers: 24 of AVX-512's 32, or 12 of AVX2's 16.
_TILE_ROWS = 6
_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
_TILE_BYTES = 256 if "+avx512f" in _FEATURES else 64


@kernel(inner=True)
def affine(below: Array, weights: Array, biases: Array, sums: Array, add: bool, floor: float) -> None:
    """sums = max(below @ weights + biases, floor), with the old sums as a further term if `add`."""
    (rows, units), lanes = sums.shape, _TILE_BYTES // sums.itemsize
    if units == 1:
        _one_unit(below, weights, biases, sums, add, floor)
        return
    whole = units - units % lanes
    for unit in range(0, whole, lanes):
        for row in range(0, rows, _TILE_ROWS):
            _whole_tile(below, weights, biases, sums, add, floor, row, unit)
    for unit in range(whole, units, lanes // 2):
        for row in range(0, rows, _TILE_ROWS):
            _edge_tile(below, weights, biases, sums, add, floor, row, unit)


@kernel(inner=True, reorder=True)
def _one_unit(below: Array, weights: Array, biases: Array, sums: Array, add: bool, floor: float) -> None:
    for i in range(len(sums)):
        total = biases[0] + sums[i, 0] if add else biases[0]
        for j in range(len(weights)):
            total += below[i, j] * weights[j, 0]
        sums[i, 0] = floor if total < floor else total


class _Lanes:
    """Writes instructions for vectors of `count` floats, of which only the first `used` may be touched."""

    def __init__(self, builder: Any, element: Any, size: int, count: int, used: Any | None) -> None:
        self.builder, self.count, self.size = builder, count, size
        self.type, self.name = ir.VectorType(element, count), f"v{count}f{8 * size}"
        places = ir.Constant(ir.VectorType(cgutils.intp_t, count), list(range(count)))
        self.mask = builder.icmp_signed("<", places, self.spread(used or cgutils.intp_t(count)))

    def spread(self, value: Any) -> Any:
        empty = ir.Constant(ir.VectorType(value.type, self.count), ir.Undefined)
        first = self.builder.insert_element(empty, value, cgutils.int32_t(0))
        return self.builder.shuffle_vector(first, empty, ir.VectorType(cgutils.int32_t, self.count)(None))

    def load(self, array: Any, place: Any) -> Any:
        return self._call("masked.load", self.type, *self._access(array, place), self.type(None))

    def store(self, value: Any, array: Any, place: Any) -> None:
        self._call("masked.store", ir.VoidType(), value, *self._access(array, place))

    def multiply_add(self, left: Any, right: Any, term: Any) -> Any:
        return self._call("fmuladd", self.type, left, right, term)

    def at_least(self, value: Any, floor: Any) -> Any:
        least = self.spread(floor)
        return self.builder.select(self.builder.fcmp_ordered("<", value, least), least, value)

    def _access(self, array: Any, place: Any) -> tuple[Any, Any, Any]:
        return self.builder.gep(array.data, [place]), cgutils.int32_t(self.size), self.mask

    def _call(self, operation: str, result: Any, *values: Any) -> Any:
        kind = ir.FunctionType(result, [value.type for value in values])
        name = f"llvm.{operation}.{self.name}{'.p0' if 'masked' in operation else ''}"
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), values)


def _write_tile(context: Any, builder: Any, signature: Any, arguments: Any, edge: bool) -> None:
    """`affine` for the tile at a row and a unit. One at the edge is half as wide, and may overhang."""
    arrays = (context.make_array(signature.args[n])(context, builder, arguments[n]) for n in range(4))
    below, weights, biases, sums = arrays
    add, floor, row, unit = arguments[4:]
    rows, units = cgutils.unpack_tuple(builder, sums.shape)
    inputs, size = builder.extract_value(below.shape, 1), signature.args[3].dtype.bitwidth // 8
    used = builder.sub(units, unit) if edge else None
    lanes = _Lanes(builder, floor.type, size, _TILE_BYTES // size // (2 if edge else 1), used)

    def flat(line: Any, length: Any, column: Any) -> Any:
        return builder.add(builder.mul(line, length), column)

    # Rows past the end are stood in for by the tile's first, whose sums are then written more than once.
    wanted = (builder.add(row, row.type(offset)) for offset in range(_TILE_ROWS))
    own_rows = [builder.select(builder.icmp_signed("<", each, rows), each, row) for each in wanted]
    totals = [(each, cgutils.alloca_once_value(builder, lanes.load(biases, unit))) for each in own_rows]
    with builder.if_then(add):
        for each, total in totals:
            builder.store(builder.fadd(builder.load(total), lanes.load(sums, flat(each, units, unit))), total)
    with cgutils.for_range(builder, inputs) as loop:
        factors = lanes.load(weights, flat(loop.index, units, unit))
        for each, total in totals:
            signal = builder.load(builder.gep(below.data, [flat(each, inputs, loop.index)]))
            builder.store(lanes.multiply_add(lanes.spread(signal), factors, builder.load(total)), total)
    for each, total in totals:
        lanes.store(lanes.at_least(builder.load(total), floor), sums, flat(each, units, unit))


def _tile(edge: bool) -> Any:
    def typed(
        _context: Any,
        below: Any,
        weights: Any,
        biases: Any,
        sums: Any,
        _add: Any,
        _floor: Any,
        _row: Any,
        _unit: Any,
    ) -> Any:
        signature = types.void(
            below, weights, biases, sums, types.boolean, sums.dtype, types.intp, types.intp
        )
        return signature, partial(_write_tile, edge=edge)

    return intrinsic(typed)


_whole_tile, _edge_tile = _tile(edge=False), _tile(edge=True)
