"""Writes the API page from the docstrings."""

import ast
import inspect
import re
from functools import cached_property

import pcakm
from pcakm.results.clustering import Clustering
from pcakm.results.clusters import Clusters
from pcakm.results.comparison import InitComparison
from pcakm.results.kmeans import KMeansResult, RKMeansResult
from pcakm.results.mixture import MixtureResult
from pcakm.results.pca import PCAResult
from pcakm.results.profile import Profile
from pcakm.results.search import SearchResult
from pcakm.results.sums import SumsOfSquares

_VERBS = "search kmeans gmm compare_inits pca scale sums_of_squares read load".split()  # noqa: SIM905
FUNCTIONS = {f"pcakm.{name}": getattr(pcakm, name) for name in _VERBS} | {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (pcakm.paper, pcakm.r, pcakm.datasets, pcakm.estimators)
    for name in module.__all__
}
RESULTS = [
    Clustering,
    Clusters,
    SumsOfSquares,
    SearchResult,
    KMeansResult,
    RKMeansResult,
    MixtureResult,
    Profile,
    PCAResult,
    InitComparison,
]
_INTRODUCTION = """# API

`make vignettes` writes this page from the docstrings. [Tables](tables.md) explains what `data`,
`columns`, `weights` and `impute` accept. Bad input raises `pcakm.InputError`, a `ValueError`.
"""


def page():
    parts = [_INTRODUCTION, "## Functions\n"]
    for name, function in FUNCTIONS.items():
        prose, _, example = inspect.getdoc(function).partition("\n\n>>> ")
        call = f"```\n{name}{_signature(function)}\n```"
        parts.append(f"### {name}\n\n{call}\n\n{prose}\n\n```pycon\n>>> {example}\n```\n")
    parts.append("## Results\n")
    for result in RESULTS:
        parent = result.__mro__[1]
        inherits = f" It also has all that `{parent.__name__}` has." if parent in RESULTS else ""
        rows = "\n".join(
            f"| `{_one_line(name)}` | {_one_line(text)} |" for name, text in members(result)
        )
        table = f"| Member | Meaning |\n|---|---|\n{rows}\n"
        parts.append(f"### {result.__name__}\n\n{inspect.getdoc(result)}{inherits}\n\n{table}")
    return "\n".join(parts)


def members(result):
    """The name and docstring of each public field, property and method that a class defines."""
    body = ast.parse(inspect.getsource(result)).body[0].body
    for node, following in zip(body, [*body[1:], None], strict=True):
        if isinstance(node, ast.AnnAssign) and isinstance(following, ast.Expr):
            yield node.target.id, following.value.value
        elif isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            member = vars(result)[node.name]
            called = "" if isinstance(member, property | cached_property) else _signature(member)
            yield node.name + called, member.__doc__


def _one_line(text):
    return " ".join(text.split())


def _signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    text = str(inspect.Signature(bare)).replace("'", '"')
    return re.sub(r"(.{50,}?,) (?=.{20})", r"\1\n    ", text) if len(text) > 70 else text
