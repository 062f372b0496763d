"""Teaches numba a type for many numbers held in the processor's vector registers.

numba vectorises only loops over arrays, so each step of a calculation goes through memory. A
vector stays in registers. A function on vectors is written in numpy, which is what runs under
NUMBA_DISABLE_JIT, and `compiles_to` gives it the LLVM instructions that do the same.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

Function = TypeVar("Function", bound=Callable[..., Any])

INDEX = ir.IntType(32)
_ARITHMETIC = {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}


class Vector(types.Type):
    """`lanes` doubles. If `fused`, a product and a sum may be rounded once, not twice."""

    def __init__(self, lanes: int, fused: bool) -> None:
        super().__init__(f"Vector({lanes}, {fused})")
        self.lanes, self.fused = lanes, fused

    @property
    def llvm(self) -> Any:
        return ir.VectorType(ir.DoubleType(), self.lanes)

    def compiles_to(
        self, emit: Callable[..., Any], result: Any = None
    ) -> Callable[[Function], Function]:
        """Have kernels replace a function with what `emit(builder, *arguments)` builds.

        A number arrives in every lane of a vector unless its parameter is annotated `int`, and an
        array as its fields. The result is of this type unless another is given.
        """

        def register(function: Function) -> Function:
            def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
                def unpacked(annotation: Any, kind: Any, value: Any) -> Any:
                    if isinstance(kind, types.Array):
                        return context.make_array(kind)(context, builder, value)
                    if annotation is int:
                        return context.cast(builder, value, kind, types.int64)
                    return self.holding(context, builder, kind, value)

                annotations = function.__annotations__.values()
                return emit(builder, *map(unpacked, annotations, signature.args, values))

            _declare(function, lambda kinds: (result or self)(*kinds))
            lower_builtin(function, types.VarArg(types.Any))(lower)
            return function

        return register

    def holding(self, context: Any, builder: Any, kind: Any, value: Any) -> Any:
        """A vector as it is, or a number in every lane."""
        if kind == self:
            return value
        return repeated(builder, context.cast(builder, value, kind, types.float64), self.lanes)


def picked(builder: Any, vector: Any, lanes: Sequence[int]) -> Any:
    """The vector made of these `lanes` of another."""
    return builder.shuffle_vector(vector, vector, ir.VectorType(INDEX, len(lanes))(list(lanes)))


def repeated(builder: Any, value: Any, lanes: int) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, INDEX(0))
    return picked(builder, single, [0] * lanes)


def summed(builder: Any, vector: Any) -> Any:
    """The sum of the lanes, by adding one half to the other until one lane is left."""
    while half := vector.type.count // 2:
        low, high = (picked(builder, vector, range(at, at + half)) for at in (0, half))
        vector = builder.fadd(low, high)
    return builder.extract_element(vector, INDEX(0))


def _declare(function: Callable[..., Any], signature: Callable[[Any], Any]) -> None:
    class Typing(AbstractTemplate):
        key = function

        def generic(self, kinds: Any, _: Any) -> Any:
            return signature(kinds)

    infer_global(function, types.Function(Typing))


def _add_operator(function: Callable[..., Any], instruction: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = signature.return_type
        operands = map(partial(vector.holding, context, builder), signature.args, values)
        return getattr(builder, instruction)(*operands, flags=["contract"] * vector.fused)

    def signature(kinds: Any) -> Any:
        vector = next((kind for kind in kinds if isinstance(kind, Vector)), None)
        return vector and vector(*kinds)

    _declare(function, signature)
    for kinds in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(function, *kinds)(lower)


register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))
for _name, _instruction in _ARITHMETIC.items():
    _add_operator(getattr(operator, _name), _instruction)
