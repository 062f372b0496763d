"""Arithmetic on 32 rows at once, held in the processor's vector registers.

numba vectorises only loops over arrays, so each step of a calculation goes through memory. A
`Lanes` value stays in registers, which makes a search for nearest centres several times as fast.
Each function here is defined in numpy, which is what runs under NUMBA_DISABLE_JIT, and is given
the LLVM instructions that do the same. A number stands for the same value in every lane.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from pcakm.engine.arrays import Floats

LANES = 32  # four AVX-512 registers: enough independent sums to keep the adders busy
Lanes = Floats
Flags = int  # bit i says whether a comparison holds in lane i
Function = TypeVar("Function", bound=Callable[..., Any])

_POWERS = 2 ** np.arange(LANES, dtype=np.int64)
_INDEX, _DOUBLES = ir.IntType(32), ir.VectorType(ir.DoubleType(), LANES)
_BITS, _TRUTHS = ir.IntType(LANES), ir.VectorType(ir.IntType(1), LANES)


class _LanesType(types.Type):
    """`Lanes`, as numba knows it."""


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _DOUBLES))


def _compiles_to(emit: Callable[..., Any], result: Any) -> Callable[[Function], Function]:
    """Have kernels replace a function with what `emit(builder, *arguments)` builds."""

    def register(function: Function) -> Function:
        is_operator = function.__module__ == "_operator"

        class Typing(AbstractTemplate):
            key = function

            def generic(self, kinds: Any, _: Any) -> Any:
                return result(*kinds) if not is_operator or _LANES in kinds else None

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def unpacked(kind: Any, value: Any) -> Any:
                if isinstance(kind, types.Array):
                    return context.make_array(kind)(context, builder, value)
                if isinstance(kind, types.Float):
                    return _repeated(builder, value)
                return value

            return emit(builder, *map(unpacked, signature.args, values))

        infer_global(function, types.Function(Typing))
        mixed = (_LANES, _LANES), (_LANES, types.float64), (types.float64, _LANES)
        for kinds in mixed if is_operator else [(types.VarArg(types.Any),)]:
            lower_builtin(function, *kinds)(lower)
        return function

    return register


def _repeated(builder: Any, value: Any) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _INDEX(0))
    return builder.shuffle_vector(single, single, ir.VectorType(_INDEX, LANES)(None))


for _operator, _name in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
    _compiles_to(getattr(ir.IRBuilder, _name), _LANES)(getattr(operator, _operator))


def _before(builder: Any, count: Any) -> Any:
    """Which lanes lie among the first `count`."""
    places = ir.VectorType(count.type, LANES)(list(range(LANES)))
    return builder.icmp_signed("<", places, _repeated(builder, count))


def _masked(builder: Any, verb: str, vector: Any, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in arguments])
    name = f"llvm.masked.{verb}.v{LANES}{vector.element.intrinsic_name}.p0"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _locate(builder: Any, array: Any, start: Any) -> tuple[Any, Any, Any, Any]:
    """The vector's type and address, how many values are left, and a branch on whether enough."""
    vector = ir.VectorType(array.data.type.pointee, LANES)
    address = builder.bitcast(builder.gep(array.data, [start]), vector.as_pointer())
    left = builder.sub(array.nitems, start)
    enough = builder.icmp_signed(">=", left, left.type(LANES))
    return vector, address, left, builder.if_else(enough, likely=True)


def _emit_load(builder: Any, array: Any, start: Any) -> Any:
    vector, address, left, branch = _locate(builder, array, start)
    slot = cgutils.alloca_once(builder, vector)
    with branch as (full, partial):
        with full:
            builder.store(builder.load(address, align=1), slot)
        with partial:
            arguments = address, _INDEX(1), _before(builder, left), vector(None)
            builder.store(_masked(builder, "load", vector, vector, *arguments), slot)
    loaded = builder.load(slot)
    return loaded if vector == _DOUBLES else builder.sitofp(loaded, _DOUBLES)


@_compiles_to(_emit_load, _LANES)
def load(array: Any, start: int) -> Lanes:
    """The values of a contiguous array from `start` on, with zeros past its end."""
    values = array[start : start + LANES]
    return np.append(values, np.zeros(LANES - len(values)))


def _emit_store(builder: Any, array: Any, start: Any, values: Any) -> None:
    vector, address, left, branch = _locate(builder, array, start)
    values = values if vector == _DOUBLES else builder.fptosi(values, vector)
    with branch as (full, partial):
        with full:
            builder.store(values, address, align=1)
        with partial:
            arguments = values, address, _INDEX(1), _before(builder, left)
            _masked(builder, "store", vector, ir.VoidType(), *arguments)


@_compiles_to(_emit_store, types.none)
def store(array: Any, start: int, values: Lanes) -> None:
    """Write `values` from `start` on, as far as the array goes."""
    array[start : start + LANES] = values[: len(array) - start]


@_compiles_to(lambda builder, value: value, _LANES)
def repeat(value: float) -> Lanes:
    return np.full(LANES, value)


@_compiles_to(lambda builder, values, i: builder.extract_element(values, i), types.float64)
def lane(values: Lanes, i: int) -> float:
    return values[i]


def _comparison(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        truths = builder.fcmp_ordered(symbol, left, right)
        return builder.zext(builder.bitcast(truths, _BITS), ir.IntType(64))

    return emit


@_compiles_to(_comparison("<"), types.int64)
def less(left: Lanes | float, right: Lanes | float) -> Flags:
    return int(np.less(left, right) @ _POWERS)


@_compiles_to(_comparison("=="), types.int64)
def equal(left: Lanes | float, right: Lanes | float) -> Flags:
    return int(np.equal(left, right) @ _POWERS)


def _emit_where(builder: Any, flags: Any, chosen: Any, other: Any) -> Any:
    return builder.select(builder.bitcast(builder.trunc(flags, _BITS), _TRUTHS), chosen, other)


@_compiles_to(_emit_where, _LANES)
def where(flags: Flags, chosen: Lanes | float, other: Lanes | float) -> Lanes:
    return np.where(flags & _POWERS, chosen, other)


@_compiles_to(lambda builder, flags: builder.cttz(flags, cgutils.true_bit), types.int64)
def first(flags: Flags) -> int:
    """The first lane that is flagged. `flags &= flags - 1` then clears it."""
    return (flags & -flags).bit_length() - 1


def _emit_total(builder: Any, values: Any) -> Any:
    while (half := values.type.count // 2) > 0:
        halves = (ir.VectorType(_INDEX, half)(list(range(at, at + half))) for at in (0, half))
        values = builder.fadd(*(builder.shuffle_vector(values, values, each) for each in halves))
    return builder.extract_element(values, _INDEX(0))


@_compiles_to(_emit_total, types.float64)
def total(values: Lanes) -> float:
    return float(values.sum())
