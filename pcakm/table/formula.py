"""Formulas such as "~ a + b + np.log(c)".

formulaic parses the terms. They are evaluated here, by a reader that knows only columns, numbers,
arithmetic and numpy's row-by-row functions. So a term gives the same value for a row in any
table or partition, and a saved model cannot run code.
"""

import ast
import re
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.errors import InputError

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide,
    ast.Pow: np.power, ast.Mod: np.mod, ast.USub: np.negative, ast.UAdd: np.positive,
}  # fmt: skip
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    name: function for name, function in vars(np).items() if isinstance(function, np.ufunc)
    and function.signature is None and function.nout == 1
} | {"I": np.positive}  # fmt: skip


def parse(formula: str, available: list[Hashable]) -> dict[str, str]:
    """Each term's name and its expression. A dot stands for the `available` columns."""
    from formulaic import Formula, SimpleFormula
    from formulaic.errors import FormulaicError

    context = {"__formulaic_variables_available__": [str(name) for name in available]}
    try:
        terms = Formula.from_spec(formula, context=context, ordering="none")
    except (FormulaicError, SyntaxError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"The formula {formula!r} cannot be read: {cause}") from error
    if not isinstance(terms, SimpleFormula):
        raise InputError(f"The formula {formula!r} must have one side only, as in '~ a + b'.")
    expressions = {}
    for term in terms:
        factors = [factor for factor in term.factors if factor.eval_method.name != "LITERAL"]
        codes = [
            f"Q({factor.expr!r})"
            if factor.eval_method.name == "LOOKUP"
            else re.sub("`([^`]*)`", lambda quoted: f"Q({quoted[1]!r})", f"({factor.expr})")
            for factor in factors
        ]
        if codes:
            code = " * ".join(codes)
            plain = re.fullmatch(r"""\(Q\((['"])([^'"]*)\1\)\)""", code)
            expressions[plain[2] if plain else ":".join(f.expr for f in factors)] = code
    return expressions


def inputs(expressions: list[str]) -> list[str]:
    """The columns that the expressions read, in order of first use."""
    seen: dict[str, Floats] = {}
    for expression in expressions:
        evaluate(expression, lambda name: seen.setdefault(name, np.empty(0)))
    return list(seen)


def evaluate(expression: str, column: Callable[[str], Floats]) -> Floats:
    """The expression's value for each row, given a way to get a `column` by name."""

    def value(node: ast.expr) -> Any:
        match node:
            case ast.Constant(int() | float() as number):
                return float(number)
            case ast.Name() | ast.Attribute():  # R's names may hold dots
                return column(ast.unparse(node))
            case ast.Call(ast.Name("Q"), [ast.Constant(name)], []):
                return column(str(name))
            case ast.Call(callee, arguments, []):
                function = _FUNCTIONS.get(ast.unparse(callee).removeprefix("np."))
                if function and len(arguments) == getattr(function, "nin", None):
                    return function(*map(value, arguments))
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return _OPERATORS[type(operator)](value(left), value(right))
            case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
                return _OPERATORS[type(operator)](value(operand))
        raise InputError(
            f"A formula cannot use {ast.unparse(node)!r}. It takes columns, numbers, arithmetic "
            "and numpy's row-by-row functions such as np.log; use scale=True to standardise, or "
            "add the column to the table first."
        )

    with np.errstate(all="ignore"):  # the caller reports the row
        return value(ast.parse(expression, mode="eval").body)
