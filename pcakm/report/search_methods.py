"""A search's paragraph for the methods section of a paper."""

from typing import Any

from pcakm.choose.candidates import FREEDOM
from pcakm.choose.cloud import Support
from pcakm.choose.curve import WHOLE, Curve
from pcakm.choose.decision import Decision
from pcakm.choose.groups import COMPONENTS
from pcakm.choose.ranking import PENALTY, TRUSTED_ROWS
from pcakm.engine.assigner import Assigner
from pcakm.mixture.model import Mixture
from pcakm.report.document import plural
from pcakm.report.kmeans import ENGINE
from pcakm.report.methods import T_MIXTURES
from pcakm.table.encoding import Encoding

RULES = {
    "auto": "the density between neighbouring clusters",  # in files of format 1
    "curvature": "the greatest curvature of the explained variance",
    "gap": "the gap statistic",
    "silhouette": "the mean silhouette width",
    "calinski-harabasz": "the Calinski-Harabasz index",
}
_WORKS = {
    "Yoo 2022": (
        "Yoo, J.-H. (2022). K-means clustering in the PCA subspace using an unified measure."
    ),
    "Peel and McLachlan 2000": T_MIXTURES,
    "Schwarz 1978": (
        "Schwarz, G. (1978). Estimating the dimension of a model. The Annals of Statistics, 6(2), "
        "461-464."
    ),
}


def space_in_words(space: int) -> str:
    if space == WHOLE:
        return "the whole table"
    return "the first principal component" if space == 1 else f"the first {space} components"


def paragraph(
    decision: Decision,
    settings: dict[str, Any],
    curves: list[Curve],
    encoding: Encoding,
    assigner: Assigner,
    explained: float,
) -> tuple[str, tuple[str, ...]]:
    """The text, and the works that it cites. `explained` is the share of the whole table."""
    subspaces = ", ".join(curve.name for curve in curves[1:])
    sentences = [
        _count(decision, settings, bool(encoding.levels)),
        f"k-means was run for k from 1 to {len(curves[0].local)} in the whole table (SO) and in "
        f"the principal subspaces {subspaces} (Yoo 2022), using {ENGINE}.",
        _outcome(decision, settings, assigner, explained),
    ]
    text = " ".join(filter(None, sentences))
    return text, tuple(work for cited, work in _WORKS.items() if cited in text)


def _count(decision: Decision, settings: dict[str, Any], categories: bool) -> str:
    if not decision.scores:
        rule = RULES[settings["elbow"]]
        return f"The number of clusters was judged by {rule}."
    tails = f"t distributions with {FREEDOM:g} degrees of freedom (Peel and McLachlan 2000)"
    models = (
        f"Latent class models, with {tails} for any numeric variables, were fitted"
        if categories
        else f"Mixtures of {tails} and proportional covariances were fitted to at most "
        f"{COMPONENTS} principal components"
    )
    verdict = "no evidence of groups" if decision.found == 1 else plural(decision.found, "group")
    return (
        f"{models}. The number of groups was chosen by the Bayesian information criterion (BIC; "
        "Schwarz 1978), with a term that favours compact groups of similar size. Since BIC "
        "overestimates that number when groups are not exactly of the model's shape, its penalty "
        f"was multiplied by {PENALTY:g} and the likelihood was scaled to at most {TRUSTED_ROWS} "
        "rows, unless a larger number of groups were well separated. The chosen model was then "
        f"compared with a single group. This gave {verdict}."
    )


def _outcome(
    decision: Decision, settings: dict[str, Any], assigner: Assigner, explained: float
) -> str:
    if decision.k == 1:
        return ""
    clusters = plural(decision.k, "segment" if decision.support == Support.NONE else "cluster")
    chosen = "" if decision.k == decision.found else ", a number that was set by the analyst,"
    if isinstance(assigner, Mixture):
        freed = assigner.family.covariance == "VVV"
        how = "the mixture" + (", refitted with a covariance for each group" if freed else "")
    else:
        how = f"k-means in {space_in_words(decision.space)}"
        if decision.space != WHOLE:
            how += f", which was the space chosen by the {settings['measure']} measure"
    return (
        f"The rows were assigned to {clusters}{chosen} by {how}. They explained {explained:.1%} of "
        "the variance of the whole table."
    )


def taken_on_trust(decision: Decision, settings: dict[str, Any], sampled: bool) -> str | None:
    """What the check in R does not work out again."""
    if not decision.support:
        random = settings["elbow"] in ("gap", "silhouette")
        return f"the k that {RULES[settings['elbow']]} picks in each space." if random else None
    parts = [
        "which rows the rule drew, and how their ratings were smoothed and their gaps filled",
        "that EM found the best mixtures, whose likelihoods R recomputes",
        "which variables were logged and where the fences stand, both judged on a sample"
        if sampled
        else "",
        "the number of segments of one cloud, which has the best silhouette"
        if decision.found == 1 < settings["k_min"]
        else "",
    ]
    return "; ".join(filter(None, parts)) + "."
