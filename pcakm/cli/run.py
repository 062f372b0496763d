"""One run: read the table, cluster it, and write what was asked for."""

import argparse
import csv
from typing import Any

import pcakm
from pcakm.cli import accounts
from pcakm.cli.arguments import READING, SCREEN, SETTINGS, given
from pcakm.cli.stopping import at_once
from pcakm.cli.wording import reworded
from pcakm.io.contents import Contents
from pcakm.io.files import read_contents, read_folder
from pcakm.io.rows import check_rows, write_rows
from pcakm.io.writing import write_text
from pcakm.results.clustering import Clustering
from pcakm.table.source import is_dask


def run(options: argparse.Namespace, own: set[str]) -> None:
    """Do the work, adding the table's names to the user's `own` text, which is never reworded."""
    with at_once():
        model = pcakm.load(options.apply) if options.apply is not None else None
        contents = _read(options)
        table = contents.values
        own.update(_names_and_levels(table))
        if options.output:
            check_rows(options.output, table)
        if model:
            result, (summary, figures) = model, accounts.of_new_rows(model, table, options.weights)
        else:
            result = _fit(table, options)
            summary, figures = accounts.of_fit(result)
    if options.r_script:  # first, since it refuses a table that is too large for a script
        result.to_r(options.r_script)
    if options.save:
        result.save(options.save)
    if options.output:
        write_rows(options.output, contents, result.augment(table if model else None))
    if options.html:
        result.to_html(options.html)
    if options.json not in (None, SCREEN):
        write_text(options.json, accounts.as_json(figures) + "\n")
    # Last, so that the files are written even if nobody reads this to its end.
    print(accounts.as_json(figures) if options.json == SCREEN else reworded(summary, own))


def _read(options: argparse.Namespace) -> Contents:
    if options.example:
        table = getattr(pcakm.datasets, options.example)()
        return Contents(table.set_axis(table.index + 1))
    if options.from_folder:
        return Contents(read_folder(options.file, options.missing or ()))
    return read_contents(options.file, **given(options, READING))


def _names_and_levels(table: Any) -> list[str]:
    texts = [] if is_dask(table) else [each for _, each in table.items() if each.dtype.kind == "O"]
    levels = (str(cell) for each in texts for cell in each.iloc[:: len(each) // 1000 + 1].tolist())
    return [*map(str, table.columns), *levels]


def _fit(table: Any, options: argparse.Namespace) -> Clustering:
    settings = given(options, SETTINGS[options.method])
    columns = settings.get("columns", "")
    if "," in columns and "~" not in columns and columns not in table.columns:
        names = next(csv.reader([columns], skipinitialspace=True))
        settings["columns"] = [name.strip() for name in names]
    if options.method == "search":
        return pcakm.search(table, **settings)
    return getattr(pcakm, options.method)(table, getattr(options, options.method), **settings)
