"""Which of a table's columns the user's arguments ask for."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pcakm.errors import InputError
from pcakm.table import formula
from pcakm.table.encoding import Encoding
from pcakm.table.missing import Missing
from pcakm.table.names import find_columns, listed
from pcakm.table.roles import is_identifier, kind_of

Columns = str | Iterable[Hashable] | None
Categories = bool | str | Iterable[Hashable]

CATEGORY_ROLES = ("category", "text")


@dataclass(frozen=True)
class Selection:
    """The arguments that say how a verb is to read its table."""

    columns: Columns = None
    categories: Categories | None = None  # None, in a verb that takes numbers only
    weights: Any = None
    counts: Any = None
    impute: bool = False
    missing: Missing = None
    supplementary: Columns = None  # they stay out, whatever else names them


def asked_for(head: pd.DataFrame, roles: dict[Hashable, str], selection: Selection) -> Encoding:
    """The variables that the arguments name or, where they name none, that the `roles` allow.

    The categories' levels are not known yet.
    """
    columns, categories = selection.columns, selection.categories
    named = named_categories(head, selection)
    numeric = [name for name, role in roles.items() if role == "number" and name not in named]
    others = [
        name for name, role in roles.items() if role in CATEGORY_ROLES and not is_identifier(name)
    ]
    joining = others if _is_flag(categories) and categories else named
    if columns is None:
        return Encoding(tuple(numeric), levels=dict.fromkeys(joining, ()))

    terms: dict[Hashable, str] = {}
    if isinstance(columns, str) and columns not in roles and set(columns) & set("~+("):
        terms.update(formula.parse(columns, numeric + joining, head.columns).items())
        plain = [name for name, term in terms.items() if formula.inputs([term]) == [name]]
        own = dict(zip(plain, _names(head, plain), strict=True))
    else:
        own = {name: name for name in _names(head, columns)}
    if categories is not None:
        places, dtypes = find_columns(head.columns, list(own.values())), head.dtypes.tolist()
        kinds = zip(own.values(), (kind_of(dtypes[n], head, n) for n in places), strict=True)
        texts = [name for name, kind in kinds if kind in CATEGORY_ROLES]
        named = [name for name in texts if roles.get(name) != "number"] + named
    levels: dict[Hashable, tuple[str, ...]] = dict.fromkeys(named, ())
    numeric = [name for name in terms or own if own.get(name, name) not in levels]
    expressions = tuple(terms[name] for name in numeric) if terms and numeric else None
    encoding = Encoding(tuple(numeric), expressions, levels)
    if not encoding.inputs:
        raise InputError(f"columns={columns!r} names no column. Name at least one.")
    return encoding


def named_categories(head: pd.DataFrame, selection: Selection) -> list[Hashable]:
    """The columns that `categories=` names."""
    given = selection.categories
    if isinstance(given, str) and given.casefold() in ("true", "false"):
        raise InputError(f"categories must be True, False or column names, not {given!r}.")
    return [] if given is None or _is_flag(given) else _names(head, given)


def named_supplementary(head: pd.DataFrame, selection: Selection) -> list[Hashable]:
    return [] if selection.supplementary is None else _names(head, selection.supplementary)


def _is_flag(value: Any) -> bool:
    return isinstance(value, bool | np.bool_)


def _names(head: pd.DataFrame, given: Any) -> list[Hashable]:
    """The table's own names for one column or several."""
    wanted = [given] if np.isscalar(given) else list(given)
    names = head.columns[find_columns(head.columns, wanted)].tolist()
    if len(set(names)) < len(names):
        raise InputError(f"The list of columns repeats a name: {listed(wanted)}. Give each once.")
    return names
