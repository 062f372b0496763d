"""A number for each of the 64 rows of a tile, with the functions that EM needs.

Arithmetic on lanes reads like arithmetic on one row. See engine/kernels/vectors.py.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from pcakm.engine.arrays import Floats
from pcakm.engine.jit import routine
from pcakm.engine.kernels.vectors import Vector, picked, summed

Lanes = Any

LANES = 64  # eight registers of eight numbers keep a processor's multipliers busy
NEGLIGIBLE = -40.0  # a term this far below the largest, in logs, is lost in rounding their sum
_REGISTER = 8
_LANES = Vector(LANES, fused=True)
_VECTOR, _BITS = _LANES.llvm, ir.VectorType(ir.IntType(64), LANES)
_FUSED = ("contract",)
_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))
_compiled = _LANES.compiles_to


def _address(builder: Any, array: Any, *place: Any) -> Any:
    strides = cgutils.unpack_tuple(builder, array.strides)
    steps = [builder.mul(index, stride) for index, stride in zip(place, strides, strict=False)]
    return cgutils.pointer_add(builder, array.data, builder.add(*steps), _VECTOR.as_pointer())


@_compiled(lambda builder, *place: builder.load(_address(builder, *place), align=8))
def load(array: Floats, i: int, j: int) -> Lanes:
    return array[i, j].copy()


def _store(builder: Any, array: Any, i: Any, j: Any, value: Any) -> None:
    builder.store(value, _address(builder, array, i, j), align=8)


@_compiled(_store, types.none)
def store(array: Floats, i: int, j: int, value: Lanes) -> None:
    array[i, j] = value


@_compiled(lambda _, x: x)
def every(number: float) -> Lanes:
    return np.full(LANES, number)


@_compiled(lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y))
def larger(x: Lanes, y: Lanes) -> Lanes:
    """The larger of the two, or `y` where `x` is NaN."""
    return np.where(x > y, x, y)


@_compiled(lambda builder, x, y: builder.select(builder.fcmp_ordered("==", x, x), x, y))
def known(x: Lanes, y: Lanes) -> Lanes:
    """`x`, or `y` where it is NaN."""
    return np.where(np.isnan(x), y, x)


def _indicator(comparison: str) -> Callable[..., Any]:
    one, zero = _VECTOR([1.0] * LANES), _VECTOR(None)
    return lambda builder, x, y: builder.select(builder.fcmp_ordered(comparison, x, y), one, zero)


@_compiled(_indicator("=="))
def equal(x: Lanes, y: Lanes) -> Lanes:
    return (x == y) * 1.0


@_compiled(_indicator(">"))
def above(x: Lanes, y: Lanes) -> Lanes:
    return (x > y) * 1.0


def _dot(builder: Any, x: Any, y: Any) -> Any:
    total = None
    for start in range(0, LANES, _REGISTER):
        lanes = list(range(start, start + _REGISTER))
        part = builder.fmul(picked(builder, x, lanes), picked(builder, y, lanes), flags=_FUSED)
        total = part if total is None else builder.fadd(total, part, flags=_FUSED)
    return summed(builder, total)


@_compiled(_dot, types.float64)
def dot(x: Lanes, y: Lanes) -> float:
    return float(np.sum(x * y))


def _power(builder: Any, x: Any) -> Any:
    shifted = builder.sub(builder.bitcast(x, _BITS), _BITS([_ROOT_HALF] * LANES))
    return builder.ashr(shifted, _BITS([52] * LANES))


def _fraction(builder: Any, x: Any) -> Any:
    power = builder.shl(_power(builder, x), _BITS([52] * LANES))
    return builder.bitcast(builder.sub(builder.bitcast(x, _BITS), power), _VECTOR)


@_compiled(lambda builder, x: builder.sitofp(_power(builder, x), _VECTOR))
def exponent(x: Lanes) -> Lanes:
    """The power of two that is nearest to `x` in ratio."""
    return np.frexp(x * math.sqrt(0.5))[1]


@_compiled(_fraction)
def mantissa(x: Lanes) -> Lanes:
    return np.ldexp(x, -exponent(x))


@routine
def log(x: Lanes) -> Lanes:
    """The logarithm of positive numbers, by the series of the inverse hyperbolic tangent."""
    fraction = mantissa(x)
    ratio = (fraction - 1.0) / (fraction + 1.0)
    square, series = ratio * ratio, every(2 / 19)
    for odd in range(17, 0, -2):
        series = series * square + 2 / odd
    return exponent(x) * math.log(2.0) + ratio * series


@routine
def exp(x: Lanes) -> Lanes:
    """The exponential of numbers up to 0, as exp(x / 64) ** 64, within 1e-14."""
    small = larger(x, NEGLIGIBLE) * (1 / 64)
    tail = 1 / 720 + small * (1 / 5040 + small * (1 / 40320 + small * (1 / 362880)))
    tail = 1 / 6 + small * (1 / 24 + small * (1 / 120 + small * tail))
    power = 1.0 + small * (1.0 + small * (1 / 2 + small * tail))
    for _ in range(6):
        power = power * power
    return power * above(x, NEGLIGIBLE)
