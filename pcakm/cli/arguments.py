"""The options of the command line. Nothing slow is imported here, so that help is instant."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from pcakm import __version__
from pcakm.errors import InputError

READING = ("sep", "decimal", "encoding", "sheet", "header", "missing", "codes")
OUTPUTS = ("output", "html", "save", "json", "r_script")
SCREEN = "-"
_SWITCH: dict[str, Any] = {"action": "store_true", "default": None}
_SHARED = ("columns", "categories", "weights", "counts", "impute", "scale", "seed")
# What each verb takes. An option that is not given keeps the function's own default.
SETTINGS = {
    "search": (*_SHARED, "method", "k_min", "k_max", "threshold", "measure", "elbow"),
    "kmeans": _SHARED,
    "gmm": (*_SHARED, "covariance", "tails", "criterion", "components"),
    "pca": (*_SHARED, "supplementary"),
    "apply": ("weights", "counts"),
}
# What each verb can add to its fit.
_FITTED = ("html", "save", "r_script")
_EXTRAS = {
    "search": (*_FITTED, "membership", "profile"),
    "kmeans": (*_FITTED, "membership", "profile"),
    "gmm": (*_FITTED, "membership", "profile", "lrt"),
    "pca": (*_FITTED, "components", "rotate"),
    "apply": ("membership", "components"),
}


class UsageError(InputError):
    """The arguments make no sense, whatever the files hold."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See pcakm --help.")


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    """The options, with the `verb` they ask for and `from_folder`. Those not given are None."""
    options = _parser().parse_args(arguments)
    options.verb = next(iter(given(options, ("kmeans", "gmm", "pca", "apply"))), "search")
    every = {name for verb in SETTINGS for name in SETTINGS[verb] + _EXTRAS[verb]}
    foreign = sorted(every - {*SETTINGS[options.verb], *_EXTRAS[options.verb]})
    refuse(options, foreign, "the search" if options.verb == "search" else flag(options.verb))
    if options.membership and not options.output:
        raise UsageError("--membership adds columns to the rows. Name their file with --output.")
    if options.example:
        refuse(options, [name for name in READING if name != "missing"], "--example")
    options.from_folder = bool(options.file) and Path(options.file).expanduser().is_dir()
    if options.from_folder:
        refuse(options, [name for name in (*READING, "r_script") if name != "missing"], "a folder")
    return options


def given(options: argparse.Namespace, names: Sequence[str]) -> dict[str, Any]:
    """Those of the named options that the user set."""
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def refuse(options: argparse.Namespace, names: Sequence[str], context: str) -> None:
    """Raise if any of these options is set, rather than ignore it."""
    for name in given(options, names):
        raise UsageError(f"{flag(name)} does not apply to {context}. Leave it out.")


def flag(name: str) -> str:
    """An argument's name as it is typed."""
    return "--" + name.replace("_", "-")


def _k_range(text: str) -> range:
    if not (ends := re.fullmatch(r"(\d+)(?:[-:](\d+))?", text)):
        raise argparse.ArgumentTypeError(f"give a number or a range such as 1-9, not {text!r}")
    return range(int(ends[1]), int(ends[2] or ends[1]) + 1)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="pcakm",
        usage="pcakm (FILE | --example NAME) [options]",
        description="Find how many clusters a table has, in which PCA subspace, and how much "
        "they explain.",
        epilog="Example: pcakm survey.csv --weights w --output segments.xlsx --html report.html",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"pcakm {__version__}")
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add(
        "file",
        nargs="?",
        metavar="FILE",
        help="CSV, TSV, Excel, Parquet, Stata, SPSS, SAS or RDS, or a folder of Parquet files",
    )
    add("--example", choices=("iris", "faithful", "penguins"), help="use a built-in table")

    add = (
        parser.add_argument_group("instead of the search")
        .add_mutually_exclusive_group()
        .add_argument
    )
    add("--kmeans", type=int, metavar="K", help="k-means with K clusters")
    add("--gmm", type=_k_range, metavar="K", help="a mixture of K clusters, or the best of 1-9")
    add("--pca", **_SWITCH, help="principal components, with no clusters")
    add("--apply", metavar="MODEL", help="label or score the rows with a model written by --save")

    add = parser.add_argument_group("fitting").add_argument
    add("--columns", metavar="LIST", help="names, a,b,c, or a formula, '~ a + log(b)'")
    add(
        "--categories",
        nargs="?",
        const=True,
        metavar="LIST",
        help="category columns join in: all of them, or these, which may hold numeric codes",
    )
    add("--weights", metavar="COLUMN", help="the column of relative weights, as a survey has")
    add("--counts", metavar="COLUMN", help="the column that says how many copies a row stands for")
    add(
        "--impute",
        action=argparse.BooleanOptionalAction,
        help="use rows with gaps; by default the search and --gmm do",
    )
    add(
        "--scale",
        action=argparse.BooleanOptionalAction,
        help="scale to unit variance; by default the search and --pca do",
    )
    add("--seed", type=int, metavar="N", help="default 0")

    add = parser.add_argument_group("the search").add_argument
    add("--k-min", type=int, metavar="K", help="the fewest clusters to accept; default 1")
    add("--k-max", type=int, metavar="K", help="the most clusters to try; default 10")
    add("--method", metavar="NAME", help="what labels the rows: auto (default), kmeans or mixture")
    add("--threshold", type=float, metavar="SHARE", help="variance to explain; default 0.8")
    add("--measure", metavar="NAME", help="local (default) or global")
    add(
        "--elbow",
        metavar="RULE",
        help="auto (default), curvature, gap, silhouette or calinski-harabasz",
    )

    add = parser.add_argument_group("mixtures").add_argument
    add(
        "--covariance",
        type=lambda text: text.replace(",", " ").split(),
        metavar="LIST",
        help="full (default), tied, diagonal, spherical, mclust's names such as EEI, or all",
    )
    add("--tails", metavar="NAME", help="gaussian (default) or t")
    add("--criterion", metavar="NAME", help="bic (default), aic, sabic or icl")
    add(
        "--lrt",
        nargs="?",
        const=999,
        type=int,
        metavar="N",
        help="test each k against k - 1 on N bootstrap samples; default 999",
    )

    add = parser.add_argument_group("principal components").add_argument
    add("--components", type=int, metavar="N", help="how many --gmm fits in, or --pca writes")
    add("--supplementary", metavar="LIST", help="columns to relate to the components of --pca")
    add("--rotate", type=int, metavar="N", help="print varimax loadings of N components of --pca")

    add = parser.add_argument_group("reading").add_argument
    add("--sep", metavar="CHAR", help="the separator, or tab or space; found if not given")
    add("--decimal", metavar="CHAR", help="the decimal mark, . or , ; found if not given")
    add("--encoding", metavar="NAME", help="such as cp1252, cp949 or utf-16; default utf-8")
    add("--sheet", metavar="NAME", help="a workbook's sheet, by name or by number from 1")
    add("--header", type=int, metavar="LINE", help="the line of the column names; 0 for none")
    add(
        "--missing",
        action="append",
        metavar="CODE",
        help="a code for a gap, or COLUMN=CODE; repeatable",
    )
    add("--codes", **_SWITCH, help="read labelled columns as their codes")

    add = parser.add_argument_group("writing").add_argument
    add("-o", "--output", metavar="FILE", help="labelled rows: .csv, .tsv, .xlsx or .parquet")
    add("--membership", **_SWITCH, help="add each row's runner-up, certainty and so on to those")
    add("--profile", **_SWITCH, help="also print how the clusters differ, in every column")
    add("--html", metavar="FILE", help="the report")
    add("--save", metavar="FILE", help="the model, for --apply or pcakm.load")
    add("--json", metavar="FILE", help="the results, for scripts; - prints them instead")
    add("--r-script", metavar="FILE", help="an R script that repeats the fit")
    return parser
