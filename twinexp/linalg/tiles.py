"""Register-tile micro-kernels of the Cholesky factorisation, emitted as LLVM vector code.

On matrices of a few hundred rows, BLAS spends much of a call packing its operands. These work in place.
A tile has LANES rows and `width` columns: one to three vectors of LANES values. `row` and `column` locate its
top left entry. All matrices are C-contiguous float64, and no index is bounds-checked.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from twinexp.linalg.jit import intrinsic
from twinexp.linalg.target import LANES

# The accumulators then take 12 of the 16 AVX2 registers, or 24 of the 32 AVX-512 registers.
_MAX_VECTORS_PER_ROW = 3
MAX_TILE_WIDTH = _MAX_VECTORS_PER_ROW * LANES

_VECTOR_TYPE = ir.VectorType(ir.DoubleType(), LANES)
_SHUFFLE_MASK_TYPE = ir.VectorType(ir.IntType(32), LANES)
_FMA_FLAGS = ("contract",)
_FLOAT64_BYTES = 8


class _MatrixEmitter:
    """Emits vector loads and stores. `row` and `column` are LLVM values, and offsets are constants."""

    def __init__(self, context: Any, builder: Any, array_type: Any, value: Any) -> None:
        array = context.make_array(array_type)(context, builder, value)
        self._builder = builder
        self._data = array.data
        self._row_stride = builder.extract_value(array.shape, 1)

    def load_vectors(self, row: Any, row_offset: int, column: Any, vector_count: int) -> list[Any]:
        return [
            self._builder.load(self._emit_vector_pointer(row, row_offset, column, k), align=_FLOAT64_BYTES)
            for k in range(vector_count)
        ]

    def store_vectors(self, vectors: list[Any], row: Any, row_offset: int, column: Any) -> None:
        for k, vector in enumerate(vectors):
            pointer = self._emit_vector_pointer(row, row_offset, column, k)
            self._builder.store(vector, pointer, align=_FLOAT64_BYTES)

    def broadcast_entry(self, row: Any, row_offset: int, column: Any, column_offset: int) -> Any:
        """Load one entry into every lane of a vector."""
        entry = self._builder.load(self._emit_pointer(row, row_offset, column, column_offset))
        vector = self._builder.insert_element(_VECTOR_TYPE(None), entry, ir.IntType(32)(0))
        return self._builder.shuffle_vector(vector, vector, _SHUFFLE_MASK_TYPE(None))

    def _emit_pointer(self, row: Any, row_offset: int, column: Any, column_offset: int) -> Any:
        builder = self._builder
        row_start = builder.mul(builder.add(row, row.type(row_offset)), self._row_stride)
        index = builder.add(row_start, builder.add(column, column.type(column_offset)))
        return builder.gep(self._data, [index])

    def _emit_vector_pointer(self, row: Any, row_offset: int, column: Any, vector_index: int) -> Any:
        pointer = self._emit_pointer(row, row_offset, column, vector_index * LANES)
        return self._builder.bitcast(pointer, _VECTOR_TYPE.as_pointer())


def _emit_multiply_subtract(builder: Any, minuends: list[Any], scale: Any, vectors: list[Any]) -> list[Any]:
    """Emit `minuends - scale * vectors`, as fused operations where the CPU has them."""
    products = [builder.fmul(scale, vector, flags=_FMA_FLAGS) for vector in vectors]
    return [builder.fsub(*operands, flags=_FMA_FLAGS) for operands in zip(minuends, products, strict=True)]


def _specialise_by_width(emit_tile: Callable[..., None]) -> Callable[..., None]:
    """Return a code generator that branches on `width`, to one unrolled `emit_tile` for each value."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target = _MatrixEmitter(context, builder, signature.args[0], arguments[0])
        source = _MatrixEmitter(context, builder, signature.args[1], arguments[1])
        width, *indices = arguments[2:]
        for vector_count in range(1, _MAX_VECTORS_PER_ROW + 1):
            with builder.if_then(builder.icmp_signed("==", width, width.type(vector_count * LANES))):
                emit_tile(builder, target, source, vector_count, *indices)

    return generate_code


@intrinsic
def subtract_tile_product(
    typing_context: Any, target: Any, source: Any, width: Any, row: Any, column: Any, start: Any, stop: Any
) -> Any:
    """Subtract source[start:stop, row:]ᵀ source[start:stop, column:] from the tile of `target`."""

    def emit_tile(
        builder: Any, target: _MatrixEmitter, source: _MatrixEmitter, vector_count: int, *indices: Any
    ) -> None:
        row, column, start, stop = indices
        accumulators = []
        for offset in range(LANES):
            vectors = target.load_vectors(row, offset, column, vector_count)
            accumulators.append([cgutils.alloca_once_value(builder, vector) for vector in vectors])
        with cgutils.for_range(builder, stop, start=start) as loop:
            right_factors = source.load_vectors(loop.index, 0, column, vector_count)
            for offset, slots in enumerate(accumulators):
                left_factor = source.broadcast_entry(loop.index, 0, row, offset)
                vectors = [builder.load(slot) for slot in slots]
                vectors = _emit_multiply_subtract(builder, vectors, left_factor, right_factors)
                for vector, slot in zip(vectors, slots, strict=True):
                    builder.store(vector, slot)
        for offset, slots in enumerate(accumulators):
            target.store_vectors([builder.load(slot) for slot in slots], row, offset, column)

    return types.void(target, source, *[types.intp] * 5), _specialise_by_width(emit_tile)


@intrinsic
def solve_tile(typing_context: Any, target: Any, blocks: Any, width: Any, row: Any, column: Any) -> Any:
    """Multiply the tile of `target` by U⁻ᵀ, by forward substitution.

    `blocks[row:row + LANES]` holds the upper triangular U, with reciprocals on its diagonal.
    """

    def emit_tile(
        builder: Any, target: _MatrixEmitter, blocks: _MatrixEmitter, vector_count: int, row: Any, column: Any
    ) -> None:
        tile = [target.load_vectors(row, offset, column, vector_count) for offset in range(LANES)]
        for pivot in range(LANES):
            reciprocal = blocks.broadcast_entry(row, pivot, row.type(0), pivot)
            solution = [builder.fmul(vector, reciprocal) for vector in tile[pivot]]
            target.store_vectors(solution, row, pivot, column)
            for offset in range(pivot + 1, LANES):
                multiplier = blocks.broadcast_entry(row, pivot, row.type(0), offset)
                tile[offset] = _emit_multiply_subtract(builder, tile[offset], multiplier, solution)

    return types.void(target, blocks, *[types.intp] * 3), _specialise_by_width(emit_tile)


def _emit_transpose(builder: Any, rows: list[Any]) -> list[Any]:
    """Transpose LANES vectors with log2(LANES) perfect shuffles."""
    half = LANES // 2
    interleave_masks = [
        _SHUFFLE_MASK_TYPE([start + k // 2 + k % 2 * LANES for k in range(LANES)]) for start in (0, half)
    ]
    for _ in range(half.bit_length()):
        rows = [
            builder.shuffle_vector(rows[k], rows[k + half], mask)
            for k in range(half)
            for mask in interleave_masks
        ]
    return rows


@intrinsic
def transpose_tile(typing_context: Any, target: Any, source: Any, width: Any, row: Any, column: Any) -> Any:
    """Set the tile of `target` to the transpose of source[column:column + width, row:row + LANES]."""

    def emit_tile(
        builder: Any, target: _MatrixEmitter, source: _MatrixEmitter, vector_count: int, row: Any, column: Any
    ) -> None:
        blocks = []
        for k in range(vector_count):
            vectors = [source.load_vectors(column, k * LANES + offset, row, 1)[0] for offset in range(LANES)]
            blocks.append(_emit_transpose(builder, vectors))
        for offset in range(LANES):
            target.store_vectors([block[offset] for block in blocks], row, offset, column)

    return types.void(target, source, *[types.intp] * 3), _specialise_by_width(emit_tile)
