"""A number for each of 16 or 32 rows, read straight from a column of any length.

A plain number stands for the same value in every lane.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features

from pcakm.engine.arrays import Floats
from pcakm.engine.kernels.vectors import INDEX, Vector, repeated, summed

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
# Four registers' worth: fewer would leave the adders idle, and more would not fit.
LANES = 32 if "+avx512f" in _FEATURES else 16
Lanes = Floats
Flags = int  # bit i says whether a comparison holds in lane i

_LANES = Vector(LANES, fused=False)  # so that distances round as R's do
_BITS, _TRUTHS = ir.IntType(LANES), ir.VectorType(ir.IntType(1), LANES)
_POWERS = 2 ** np.arange(LANES, dtype=np.int64)


def _before(builder: Any, count: Any) -> Any:
    """Which lanes lie among the first `count`."""
    places = ir.VectorType(count.type, LANES)(list(range(LANES)))
    return builder.icmp_signed("<", places, repeated(builder, count, LANES))


def _intrinsic(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, arguments)


def _masked(builder: Any, verb: str, vector: Any, result: Any, *arguments: Any) -> Any:
    name = f"masked.{verb}.v{LANES}{vector.element.intrinsic_name}.p0"
    return _intrinsic(builder, name, result, *arguments)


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
            arguments = address, INDEX(1), _before(builder, left), vector(None)
            builder.store(_masked(builder, "load", vector, vector, *arguments), slot)
    loaded = builder.load(slot)
    return loaded if vector == _LANES.llvm else builder.sitofp(loaded, _LANES.llvm)


@_LANES.compiles_to(_emit_load)
def load(array: Any, start: int) -> Lanes:
    """The values of a contiguous array from `start` on, with zeros past its end."""
    values = array[start : start + LANES]
    return np.append(values, np.zeros(LANES - len(values)))


def _emit_store(builder: Any, array: Any, start: Any, values: Any) -> None:
    vector, address, left, branch = _locate(builder, array, start)
    values = values if vector == _LANES.llvm else builder.fptosi(values, vector)
    with branch as (full, partial):
        with full:
            builder.store(values, address, align=1)
        with partial:
            arguments = values, address, INDEX(1), _before(builder, left)
            _masked(builder, "store", vector, ir.VoidType(), *arguments)


@_LANES.compiles_to(_emit_store, types.none)
def store(array: Any, start: int, values: Lanes) -> None:
    """Write `values` from `start` on, as far as the array goes."""
    array[start : start + LANES] = values[: len(array) - start]


@_LANES.compiles_to(lambda builder, value: value)
def repeat(value: float) -> Lanes:
    return np.full(LANES, value)


def _emit_plus_product(builder: Any, before: Any, x: Any, y: Any) -> Any:
    return _intrinsic(builder, f"fmuladd.v{LANES}f64", x.type, x, y, before)


@_LANES.compiles_to(_emit_plus_product)
def plus_product(before: Lanes, x: Lanes, y: Lanes) -> Lanes:
    """`before + x * y`, in one instruction and so with one rounding."""
    return before + x * y


def _comparison(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        truths = builder.fcmp_ordered(symbol, left, right)
        return builder.zext(builder.bitcast(truths, _BITS), ir.IntType(64))

    return emit


@_LANES.compiles_to(_comparison("<"), types.int64)
def less(left: Lanes | float, right: Lanes | float) -> Flags:
    return int(np.less(left, right) @ _POWERS)


@_LANES.compiles_to(_comparison("=="), types.int64)
def equal(left: Lanes | float, right: Lanes | float) -> Flags:
    return int(np.equal(left, right) @ _POWERS)


def _emit_where(builder: Any, flags: Any, chosen: Any, other: Any) -> Any:
    return builder.select(builder.bitcast(builder.trunc(flags, _BITS), _TRUTHS), chosen, other)


@_LANES.compiles_to(_emit_where)
def where(flags: Flags, chosen: Lanes | float, other: Lanes | float) -> Lanes:
    return np.where(flags & _POWERS, chosen, other)


@_LANES.compiles_to(lambda builder, flags: builder.cttz(flags, cgutils.true_bit), types.int64)
def first(flags: Flags) -> int:
    """The first lane that is flagged. `flags &= flags - 1` then clears it."""
    return (flags & -flags).bit_length() - 1


@_LANES.compiles_to(summed, types.float64)
def total(values: Lanes) -> float:
    return float(values.sum())
