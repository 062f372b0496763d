"""Writes plain values and the checks in `r/` as one standalone R script."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy as np

from pcakm.engine.arrays import Floats

_HEADER = """\
# Checks a result of pcakm {version} in R. It needs R 3.6 or later, and no packages.
#
# Rscript prints each quantity beside R's, and ends with an error if any two disagree. The checks
# come first, then the data (`given`), then what pcakm found (`ours`). The data is exact: as
# whole numbers over a power of ten where it can be, and in hexadecimal otherwise.
"""
# Rscript parses a statement again at each of its lines, so one long statement would take hours.
_STATEMENT_LINES = 12
_LINE = 96
_MOST_DECIMALS = 9
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\0": "\\\\0"}  # R's text cannot hold a NUL
_NOT_FINITE = {"nan": "NA", "inf": "Inf", "-inf": "-Inf"}


@dataclass(frozen=True)
class RScript:
    """What R is `given`, what we claim, and the files of R code that check the one by the other."""

    checks: tuple[str, ...]
    given: Mapping[str, Any]
    ours: Mapping[str, Any]

    def definitions(self) -> str:
        """R code after which `check_result(given, ours)` gives the table of comparisons."""
        folder = files("pcakm.report") / "r"
        code = [
            (folder / f"{name}.R").read_text("ascii")
            for name in ("compare", "transform", "table", *self.checks)
        ]
        given = "\n".join(_assignments("given", self.given, exact=True))
        ours = "\n".join(_assignments("ours", self.ours, exact=False))
        return "\n".join(
            [*code, f"# ---- The data ----\n\n{given}\n", f"# ---- The result ----\n\n{ours}\n"]
        )

    def text(self) -> str:
        """The whole script. It is ASCII, so it reads alike in every locale."""
        from pcakm import __version__

        header = _HEADER.format(version=__version__)
        return f"{header}\n{self.definitions()}\nreport(given, check_result(given, ours))\n"


def _assignments(target: str, value: Any, exact: bool) -> Iterator[str]:
    """Mappings and lists become R's lists, tuples its text, and the rest its numbers."""
    if isinstance(value, Mapping | list):
        yield f"{target} <- list()"
        items = value.items() if isinstance(value, Mapping) else enumerate(value, 1)
        for key, item in items:
            place = f"${key}" if str(key).isidentifier() else f"[[{_key(key)}]]"
            if item is not None:
                yield from _assignments(target + place, item, exact)
    elif isinstance(value, bool | np.bool_):
        yield f"{target} <- {str(value).upper()}"
    elif isinstance(value, str | tuple):
        texts = [value] if isinstance(value, str) else value
        yield from _vector(target, [_quoted(str(text)) for text in texts], "")
    else:
        numbers = np.asarray(value, np.float64)
        yield from _vector(target, *_numerals(numbers.ravel(order="F"), exact))
        if numbers.ndim == 2:
            yield f"dim({target}) <- c{numbers.shape}"


def _vector(target: str, items: Sequence[str], divisor: str) -> Iterator[str]:
    if len(items) == 1:
        yield f"{target} <- {items[0]}{divisor}"
        return
    step = max(1, _LINE // (max(map(len, items)) + 2))
    for start in range(0, len(items), step * _STATEMENT_LINES):
        part = items[start : start + step * _STATEMENT_LINES]
        body = ",\n  ".join(", ".join(part[at : at + step]) for at in range(0, len(part), step))
        place = f"[{start + 1}:{start + len(part)}]" if start else ""
        body = f"\n  {body}\n" if len(target) + len(body) > _LINE - 8 else body
        yield f"{target}{place} <- c({body}){divisor}"


def _numerals(numbers: Floats, exact: bool) -> tuple[list[str], str]:
    """The numbers as text, and what to divide them by.

    R can misread a decimal by its last bit, but not a whole number or a hexadecimal one.
    """

    def written(values: Floats, numeral: Any) -> list[str]:
        texts = map(numeral, values.tolist())
        return [_NOT_FINITE.get(text) or text.removesuffix(".0") for text in texts]

    if not exact:
        return written(numbers, repr), ""
    for power in (10**decimals for decimals in range(_MOST_DECIMALS + 1)):
        whole = np.round(numbers.clip(-1e14 / power, 1e14 / power) * power)
        if np.array_equal(whole / power, numbers, equal_nan=True):
            return written(whole, repr), f" / {power}" if power > 1 else ""
    return written(numbers, float.hex), ""


def _key(key: str | int) -> str:
    return _quoted(key) if isinstance(key, str) else str(key)


def _quoted(text: str) -> str:
    def escaped(letter: str) -> str:
        return letter if " " <= letter <= "~" else f"\\U{{{ord(letter):x}}}"

    whole = text.encode(errors="replace").decode()  # half a surrogate pair is no letter
    return '"' + "".join(_ESCAPES.get(letter) or escaped(letter) for letter in whole) + '"'
