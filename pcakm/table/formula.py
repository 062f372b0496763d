"""Formulas such as "~ a + b + np.log(c)".

formulaic parses the terms. They are evaluated here, by a reader that knows only columns, numbers,
arithmetic and numpy's row-by-row functions. So a term gives the same value for a row in any
table or partition, and a saved model cannot run code.
"""

import ast
import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats
from pcakm.errors import InputError
from pcakm.table.names import find_columns

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide,
    ast.Pow: np.power, ast.Mod: np.mod, ast.USub: np.negative, ast.UAdd: np.positive,
}  # fmt: skip
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    name: function for name, function in vars(np).items() if isinstance(function, np.ufunc)
    and function.signature is None and function.nout == 1
} | {"I": np.positive}  # fmt: skip
_LETTER = r"""[^-+*/:^~%|,=<>!()\[\]{}`'"\s]"""
_NUMERAL = r"[\d.]+(?:[eE][-+]?\d+)?"
_NAME = re.compile(  # `quoted`, Q('quoted') or bare; a function's name is followed by a bracket
    rf"""`([^`]*)`|Q\('([^']*)'\)|Q\("([^"]*)"\)"""
    rf"""|(?<!{_LETTER})(?<![%'"])(?!{_NUMERAL}(?!{_LETTER}))({_LETTER}++)(?!\s*\()"""
)
_ALIAS = re.compile(r"\b_(\d+)_\b")


def parse(formula: str, available: Sequence[Hashable], columns: pd.Index) -> dict[str, str]:
    """Each term's name and its expression. A dot stands for the `available` columns.

    Every name must be among `columns`, even one that the formula subtracts.
    """
    from formulaic import Formula, SimpleFormula
    from formulaic.errors import FormulaicError

    # The parser sees only aliases, since it takes a column named 1 for the intercept, and Python
    # rewrites letters such as µ in a name.
    places: dict[str, int] = {}
    spellings: dict[str, str] = {}

    def alias(name: str, spelling: str) -> str:
        spellings.setdefault(name, spelling)
        return f"_{places.setdefault(name, len(places))}_"

    aliased = _NAME.sub(lambda found: alias(found[found.lastindex or 0], found[0]), formula)
    find_columns(columns, list(places))
    dot = [alias(str(name), str(name)) for name in available]
    names = list(places)

    def restored(text: str, form: Callable[[str], str]) -> str:
        return _ALIAS.sub(lambda found: form(names[int(found[1])]), text)

    try:
        context = {"__formulaic_variables_available__": dot}
        terms = Formula.from_spec(aliased, context=context, ordering="none")
    except (FormulaicError, SyntaxError) as error:
        cause = restored(str(error).splitlines()[0], str)
        raise InputError(f"The formula {formula!r} cannot be read: {cause}") from error
    if not isinstance(terms, SimpleFormula):
        raise InputError(f"The formula {formula!r} must have one side only, as in '~ a + b'.")
    expressions = {}
    for factors in ([factor.expr for factor in term.factors] for term in terms):
        if factors != ["1"]:  # the intercept
            name = ":".join(
                restored(each, str if _ALIAS.fullmatch(each) else spellings.__getitem__)
                for each in factors
            )
            code = " * ".join(f"({each})" for each in factors)
            expressions[name] = restored(code, "Q({!r})".format)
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
        spelt = re.sub(r"Q\('([\w.]+)'\)", r"\1", ast.unparse(node))
        raise InputError(
            f"A formula cannot use {spelt!r}. It takes columns, numbers, arithmetic "
            "and numpy's row-by-row functions such as np.log; use scale=True to standardise, or "
            "add the column to the table first."
        )

    with np.errstate(all="ignore"):  # the caller reports the row
        return value(ast.parse(expression, mode="eval").body)
