"""One run: read the table, fit or apply a model, and write what was asked for."""

import argparse
import csv
from typing import Any

import pandas as pd

import pcakm
from pcakm.cli import accounts
from pcakm.cli.arguments import READING, SCREEN, SETTINGS, given, refuse
from pcakm.cli.stopping import at_once, tidily
from pcakm.cli.wording import reworded
from pcakm.io.contents import Contents
from pcakm.io.files import read_contents, read_folder
from pcakm.io.rows import check_rows, write_rows
from pcakm.io.writing import write_text
from pcakm.results.pca import PCAResult
from pcakm.table import limits
from pcakm.table.missing import MissingCodes
from pcakm.table.names import unused_name
from pcakm.table.source import is_dask

Codes = dict[Any, list[Any]]  # for gaps: by column, and under None for every column


def run(options: argparse.Namespace, own: set[str]) -> None:
    """Do the work, adding the table's names to the user's `own` text, which is never reworded."""
    with at_once():
        model = _load(options) if options.verb == "apply" else None
        missing = _missing_codes(options, model)
        contents = _read(options, missing)
        table = contents.values
        own.update(_names_and_levels(table))
        if options.output:
            check_rows(options.output, table)
        if model:
            result, account = model, accounts.of_new_rows(model, table, options)
        else:
            result = _fit(table, options, missing)
            account = accounts.of_fit(result, options)
        rows = _rows(result, table, options) if options.output else None
    with tidily():
        if options.r_script:  # first, since it refuses a table that is too large for a script
            result.to_r(options.r_script)
        if options.save:
            result.save(options.save)
        if options.output:
            write_rows(options.output, contents, rows)
        if options.html:
            result.to_html(options.html)
        if options.json not in (None, SCREEN):
            write_text(options.json, account.as_json() + "\n")
    # Last, so that the files are written even if nobody reads this to its end.
    print(account.as_json() if options.json == SCREEN else reworded(account.text, own))


def _load(options: argparse.Namespace) -> Any:
    model = pcakm.load(options.apply)
    if isinstance(model, PCAResult):
        refuse(options, ("membership", "weights", "counts"), "saved principal components")
    else:
        refuse(options, ("components",), "saved clusters")
    return model


def _missing_codes(options: argparse.Namespace, model: Any) -> Codes:
    """Those given and those that a model remembers. A word must be known before a file is read."""
    pairs = []
    if model:
        encoding = model._encoding if isinstance(model, PCAResult) else model._model.encoding
        pairs = list(encoding.missing.codes)
    for text in options.missing or ():
        column, _, code = text.rpartition("=")
        names_column = code and column.strip("<>=!")  # <=5 is itself a code
        pairs.append((column, code) if names_column else (None, text))
    return {name: [code for own, code in pairs if own == name] for name, _ in pairs}


def _read(options: argparse.Namespace, missing: Codes) -> Contents:
    if options.example:
        table = getattr(pcakm.datasets, options.example)()
        table.index += 1
        return Contents(MissingCodes.of(missing).masked(table), stored=table)
    if options.from_folder:
        return Contents(read_folder(options.file, missing))
    return read_contents(options.file, **given(options, READING) | {"missing": missing})


def _names_and_levels(table: Any) -> list[str]:
    texts = [] if is_dask(table) else [each for _, each in table.items() if each.dtype.kind == "O"]
    levels = (str(cell) for each in texts for cell in each.iloc[:: len(each) // 1000 + 1].tolist())
    return [*map(str, table.columns), *levels]


def _fit(table: Any, options: argparse.Namespace, missing: Codes) -> Any:
    settings = given(options, SETTINGS[options.verb])
    for name in settings.keys() & {"columns", "categories", "supplementary"}:
        text = settings[name]
        if text is True or (name == "columns" and ("~" in text or "," not in text)):
            continue  # a switch, a formula or one name
        names = [text] if text in table.columns else next(csv.reader([text], skipinitialspace=True))
        settings[name] = [each.strip() for each in names]
    k = given(options, ("kmeans", "gmm")).values()
    return getattr(pcakm, options.verb)(table, *k, **settings, missing=missing)


def _rows(result: Any, table: Any, options: argparse.Namespace) -> Any:
    """The table with the columns that the result adds."""
    new = table if options.verb == "apply" else None
    if isinstance(result, PCAResult):
        rows, added = table, result.scores if new is None else result.transform(new)
        count = len(added.columns) if options.components is None else options.components
        names = added.columns[: limits.whole_number("--components", count)]
    else:
        rows = result.augment(new)
        if not options.membership:
            return rows
        added = result.membership(new)
        names = added.columns.drop("cluster")
    own = {name: unused_name(name, rows.columns) for name in names}
    if is_dask(rows):
        return rows.assign(**{own[name]: added[name] for name in names})
    return pd.concat([rows, added[names].rename(columns=own)], axis=1)
