"""A number for each of 64 rows at once, held in the processor's vector registers.

Arithmetic on lanes reads like arithmetic on one row. Left to vectorise loops over rows, the
compiler keeps no running value in registers, and takes several times as long to compile them.
Each function's body says in numpy what its compiled form does, and serves when numba is off.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_jitable, register_model, type_callable

from pcakm.engine.arrays import Floats

Function = TypeVar("Function", bound=Callable[..., Any])
Lanes = Any

LANES = 64  # eight registers of eight numbers keep a processor's multipliers busy
NEGLIGIBLE = -40.0  # a term this far below the largest, in logs, is lost in rounding their sum
_REGISTER = 8
_VECTOR, _BITS = ir.VectorType(ir.DoubleType(), LANES), ir.VectorType(ir.IntType(64), LANES)
_FUSED = ("contract",)
_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = _LanesType()


def routine(function: Function) -> Function:
    """A part of a kernel. It allocates nothing, which makes it quick to compile and to call."""
    return cast(Function, register_jitable(_nrt=False, error_model="numpy")(function))


def _spread(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Lanes as they are, or one number in every lane."""
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
    return _pick(builder, first, [0] * LANES)


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(lanes))(lanes))


def _compiled(emit: Callable[..., Any], returns: Any = _LANES) -> Callable[[Function], Function]:
    """Compile a function of one or two lanes or numbers to the instructions that `emit` writes."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(signature.args, values, strict=True)
        return emit(builder, *(_spread(context, builder, *pair) for pair in pairs))

    def register(function: Function) -> Function:
        def typer(first: Any, second: Any = None) -> Any:
            ours = function.__module__ == __name__ or _LANES in (first, second)
            return returns if ours else None

        type_callable(function)(lambda _: typer)
        for kinds in [_LANES], [types.Number], [_LANES, types.Number], [types.Number, _LANES]:
            if _LANES in kinds or function.__module__ == __name__:
                lower_builtin(function, *kinds)(lower)
        lower_builtin(function, _LANES, _LANES)(lower)
        return function

    return register


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, x, y: getattr(builder, instruction)(x, y, flags=_FUSED)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _compiled(_arithmetic(_instruction))(getattr(operator, _name))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    place = [context.cast(builder, values[i], signature.args[i], types.intp) for i in (1, 2)]
    first = cgutils.get_item_pointer(context, builder, kind, array, [*place, place[0].type(0)])
    return builder.bitcast(first, _VECTOR.as_pointer())


def load(array: Floats, i: int, j: int) -> Lanes:
    return array[i, j].copy()


def store(array: Floats, i: int, j: int, value: Lanes) -> None:
    array[i, j] = value


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, signature, values), align=8)


def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[3], _address(context, builder, signature, values), align=8)
    return context.get_dummy_value()


type_callable(load)(lambda _: lambda array, i, j: _LANES)
type_callable(store)(lambda _: lambda array, i, j, value: types.none)
lower_builtin(load, types.Array, types.Integer, types.Integer)(_load)
lower_builtin(store, types.Array, types.Integer, types.Integer, _LANES)(_store)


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
        part = builder.fmul(_pick(builder, x, lanes), _pick(builder, y, lanes), flags=_FUSED)
        total = part if total is None else builder.fadd(total, part, flags=_FUSED)
    for half in (4, 2, 1):
        halves = list(range(half)), list(range(half, 2 * half))
        total = builder.fadd(*(_pick(builder, total, lanes) for lanes in halves))
    return builder.extract_element(total, ir.IntType(32)(0))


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
def _exponent(x: Lanes) -> Lanes:
    """The power of two that is nearest to `x` in ratio."""
    return np.frexp(x * math.sqrt(0.5))[1]


@_compiled(_fraction)
def _mantissa(x: Lanes) -> Lanes:
    return np.ldexp(x, -_exponent(x))


@routine
def log(x: Lanes) -> Lanes:
    """The logarithm of positive numbers, by the series of the inverse hyperbolic tangent."""
    mantissa = _mantissa(x)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    square, series = ratio * ratio, every(2 / 19)
    for odd in range(17, 0, -2):
        series = series * square + 2 / odd
    return _exponent(x) * math.log(2.0) + ratio * series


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
