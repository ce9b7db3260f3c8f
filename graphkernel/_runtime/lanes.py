"""32 numbers as one value, for compiled loops whose running results should stay in vector registers.

numba vectorises a short loop through memory, with checks that cost more than its arithmetic. These few
operations become plain LLVM vector instructions, which run on every processor. Places are flat indices into
C-contiguous arrays. Nothing checks bounds, so rows must be `padded`.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.extending import models, register_model

from graphkernel._runtime.compiling import compiled_inner

LANES = 32
MASK_BITS = 2 * LANES

intrinsic: Any = extending.intrinsic  # Its own type would have callers pass the typing context.


def padded(width: int) -> int:
    """The least multiple of LANES that holds `width`."""
    return -(-width // LANES) * LANES


def aligned_zeros(shape: tuple[int, ...], dtype: type = np.float64) -> np.ndarray:
    """Zeros that start on a cache line, so that no load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + 64, np.uint8)
    return room[-room.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


class _Lanes(types.Type):
    def __init__(self, dtype: Any):
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes):
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """array.flat[at : at + LANES]."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=1)

    return (_Lanes(array.dtype)(array, types.intp), emit) if array.layout == "C" else None


@intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """array.flat[at : at + LANES] = lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=1)

    return (types.void(array, types.intp, _Lanes(array.dtype)), emit) if array.layout == "C" else None


@intrinsic
def repeat(_: Any, number: Any) -> Any:
    """The number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        empty = ir.Constant(context.get_value_type(signature.return_type), None)
        first = builder.insert_element(empty, args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(ir.IntType(32), LANES), None))

    return _Lanes(number)(number), emit


@intrinsic
def plus(_: Any, left: Any, right: Any) -> Any:
    """left + right."""
    return left(left, left), lambda context, builder, signature, args: builder.fadd(*args, flags=["contract"])


@intrinsic
def times(_: Any, left: Any, right: Any) -> Any:
    """left * right."""
    return left(left, left), lambda context, builder, signature, args: builder.fmul(*args, flags=["contract"])


@intrinsic
def doubled(_: Any, lanes: Any) -> Any:
    """The same numbers in double precision."""
    wide = ir.VectorType(ir.DoubleType(), LANES)
    return _Lanes(types.float64)(lanes), lambda context, builder, signature, args: builder.fpext(*args, wide)


@intrinsic
def where_greater(_: Any, left: Any, right: Any, chosen: Any, other: Any) -> Any:
    """np.where(left > right, chosen, other)."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args[:2]), *args[2:])

    return chosen(left, left, chosen, chosen), emit


@intrinsic
def greater_bits(_: Any, left: Any, right: Any) -> Any:
    """An integer whose bit i says whether left[i] > right[i]."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _as_bits(builder, builder.fcmp_ordered(">", *args))

    return types.int64(left, left), emit


@intrinsic
def _nonzero_bits(_: Any, lanes: Any) -> Any:
    """An integer whose bit i says whether lanes[i] != 0."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        compare = builder.fcmp_unordered if isinstance(lanes.dtype, types.Float) else builder.icmp_unsigned
        return _as_bits(builder, compare("!=", args[0], ir.Constant(args[0].type, None)))

    return types.int64(lanes), emit


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""
    return bits(bits), lambda context, builder, signature, args: builder.cttz(args[0], ir.IntType(1)(0))


@intrinsic
def highest(_: Any, lanes: Any) -> Any:
    """lanes.max(), by comparing halves."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, width = args[0], LANES
        while width := width // 2:
            places = ir.VectorType(ir.IntType(32), width)
            halves = [
                builder.shuffle_vector(left, left, places([*range(at, at + width)])) for at in (0, width)
            ]
            left = builder.select(builder.fcmp_ordered(">", *halves), *halves)
        return builder.extract_element(left, ir.IntType(32)(0))

    return lanes.dtype(lanes), emit


@compiled_inner
def possibly_nonzero(values: np.ndarray, start: int, count: int) -> int:
    """A bit for each of `count` values, up to MASK_BITS. Those of zeros are clear, except near the end."""
    bits = -1
    if start + MASK_BITS <= len(values):
        bits = _nonzero_bits(load(values, start)) | _nonzero_bits(load(values, start + LANES)) << LANES
    return bits if count >= MASK_BITS else bits & ((1 << count) - 1)


def _as_bits(builder: Any, truths: Any) -> Any:
    return builder.zext(builder.bitcast(truths, ir.IntType(LANES)), ir.IntType(64))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = signature.args[0]
    first = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
    return builder.bitcast(first, context.get_value_type(_Lanes(array.dtype)).as_pointer())
