"""What a k-means result says for itself."""

from typing import Any

from pcakm.report.clusters import Wording
from pcakm.report.document import number, plural

_STARTS = {
    "random": "random rows",
    "k-means++": "k-means++ seeds",
    "kkz": "KKZ seeds",
    "gmm": "the means of a Gaussian mixture",
}
_TELLING = 0.5  # a looser bound says nothing: even a careless start comes nearer the optimum
ENGINE = "a genetic search over starting centres, finished by Hartigan's single-row moves"


def own_method(settings: dict[str, Any], exact: bool) -> str:
    """How `pcakm.kmeans` found its clusters."""
    if settings["init"] is None:
        return "dynamic programming" if exact else ENGINE
    moves = "Lloyd's iteration" if settings["algorithm"] == "lloyd" else "Hartigan's moves"
    if settings["init"] == "given":
        return f"{moves} from the given centres"
    guided = " in the leading principal components" if settings["guided"] else ""
    starts = plural(settings["nstart"], "start")
    return f"{moves}, with {starts} from {_STARTS[settings['init']]}{guided}"


def r_method(settings: dict[str, Any], iterations: int) -> str:
    """How `pcakm.r.kmeans` found its clusters."""
    start = (
        f"{plural(settings['nstart'], 'random start')} after set.seed({settings['seed']})"
        if settings["init"] is None
        else "the given centres"
    )
    steps = plural(iterations, "iteration")
    return f"R's {settings['algorithm']} algorithm from {start}, in {steps}"


def quality(exact: bool, excess: float, bound: float, repairs: int) -> str:
    """How near the optimum the clusters are known to be."""
    sentences = []
    if exact:
        sentences.append("The partition is optimal.")
    elif excess < _TELLING:
        sentences.append(
            f"Its WCSS is at most {excess:.1%} above the optimum, by Ding and He's lower bound of "
            f"{number(bound)}."
        )
    if repairs:
        sentences.append(f"Repaired: {plural(repairs, 'empty cluster')}.")
    return " ".join(sentences)


def wording(name: str, k: int, method: str, remarks: str) -> Wording:
    clusters = plural(k, "cluster")
    return Wording(
        f"{name}: {clusters}",
        [f"Found by {method}. {remarks}".strip()],
        f"The rows were divided into {clusters} by k-means, using {method}.",
    )
