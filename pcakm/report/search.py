"""What a search says for itself: the answer first, and then the paper's tables."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pcakm.choose.cloud import Support
from pcakm.choose.curve import WHOLE, Curve, space_name
from pcakm.choose.decision import DEFAULT_ELBOW, Decision, Method, measured
from pcakm.choose.elbow import curvature, peak_k
from pcakm.choose.transform import Transform
from pcakm.engine.assigner import Assigner
from pcakm.engine.moments import Moments
from pcakm.mixture.model import Mixture
from pcakm.report import search_methods
from pcakm.report.clusters import Wording
from pcakm.report.document import Exhibit, Piece, number, plural
from pcakm.table.encoding import Encoding
from pcakm.table.names import listed

_TELLING = 3  # variables are named as setting the clusters apart
_MINOR = 0.5  # unless the clusters explain under this share of what they do of the best one
_COMPONENTS_SHOWN = 6
FLOW_CAPTION = (
    "How the rows regroup from each number of clusters to the next. Bands that cross mark clusters "
    "that are not nested."
)


@dataclass(frozen=True)
class Findings:
    """The facts of a search's result."""

    decision: Decision
    settings: dict[str, Any]
    curves: list[Curve]
    components: pd.DataFrame
    encoding: Encoding
    assigner: Assigner
    clusters: Moments
    explained: float  # of the chosen space
    whole: float  # of the table
    met: bool
    widen: bool
    k_needed: int | None

    @property
    def space(self) -> str:
        return space_name(self.decision.space)


def wording(found: Findings) -> Wording:
    decision = found.decision
    methods, references = search_methods.paragraph(
        decision, found.settings, found.curves, found.encoding, found.assigner, found.whole
    )
    return Wording(
        title(decision, found.settings),
        [*_paper_tables(found), _choice(found), _cautions(found)],
        methods,
        (_joined(_count(found), _other_counts(found), _traits(found)), _borders(found)),
        _scores(found),
        references,
    )


def title(decision: Decision, settings: dict[str, Any]) -> str:
    what = "Subspace search, as the paper computed it" if settings["paper"] else "Subspace search"
    if decision.k == decision.found == 1:
        return f"{what}: no evidence of clusters (k = 1)"
    kind = "segment" if _one_cloud(decision) else "cluster"
    gloss = " (the whole table)" if decision.space == WHOLE else ""
    return f"{what}: {plural(decision.k, kind)} in {space_name(decision.space)}{gloss}"


def in_subspace(sizes: Exhibit, space: int) -> Exhibit:
    """The table of cluster sizes, whose caption ends with a share, says what that is a share of."""
    whole = "the whole table" if space == WHOLE else f"the subspace {space_name(space)}"
    return replace(sizes, caption=f"{sizes.caption} of {whole}")


def alternatives(table: pd.DataFrame, chosen: int) -> Exhibit:
    formats = {"explained": "{:.1%}", "smallest": "{:.1%}", "evidence": "{:z.0f}"}
    formats |= dict.fromkeys(["silhouette", "stability"], "{:z.2f}")
    cells = {name: table[name].map(each.format, "ignore") for name, each in formats.items()}
    shown = table.assign(**cells).dropna(axis=1, how="all").fillna("")
    shown.index = pd.Index([f"{k}{'*' if k == chosen else ''}" for k in table.index], name="k")
    note = (
        "Explained is a share of the whole table. Silhouette is the mean width, from -1 to 1. "
        "Stability is a quick estimate, good to about 0.1, of the bootstrap Jaccard similarity of "
        "the least stable cluster. Smallest is the smallest cluster's share of the rows. Evidence "
        "is the score by which k was chosen; one group scores 0."
    )
    caption = "Other numbers of clusters (* this result)"
    return Exhibit(caption, shown.rename(columns=str.capitalize), note, ("Method", "Support"))


def transform_name(transform: Transform) -> str:
    return f"log(x + {transform.shift:.6g})" if transform.shift else "log"


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _one_cloud(decision: Decision) -> bool:
    return decision.found == 1 and decision.support is not None


def _count(found: Findings) -> str:
    """How many groups there are, and how sure that is."""
    decision, k = found.decision, found.decision.k
    if decision.support is None:
        if k != decision.found:
            return f"These are the {plural(k, 'cluster')} that you asked for."
        return (
            f"By {search_methods.RULES[found.settings['elbow']]}, there are "
            f"{plural(k, 'cluster')}. No test was made of whether they are distinct groups."
        )
    if _one_cloud(decision):
        if k == 1:
            halves = found.curves[0].local[1:2]
            return (
                "There is no evidence of clusters: the rows form one cloud. To divide them anyway, "
                "give k_min=2 or more, or call .at(k) on this result."
            ) + "".join(f" Two segments would explain {each:.1%} of the table." for each in halves)
        return (
            f"These {k} segments divide one cloud. They are a segmentation, not a discovery: there "
            "is no evidence of distinct groups, so the borders are a matter of convenience."
        )
    if k != decision.found:
        asked = (
            "that k_max allows" if k == found.settings["k_max"] < decision.found else "asked for"
        )
        return (
            f"These are the {plural(k, 'cluster')} {asked}. The evidence points to "
            f"{_groups_found(found)}."
        )
    if decision.support == Support.CLEAR:
        return f"There are {k} groups, and the evidence is clear: they lie apart from each other."
    return (
        f"There appear to be {k} groups, but the evidence is weak: they fit better than one cloud "
        "does, yet they overlap or have few rows."
    )


def _groups_found(found: Findings) -> str:
    decision = found.decision
    more = " or more" if decision.found >= max(decision.scores, default=0) else ""
    return f"{decision.found} groups{more}"


def _other_counts(found: Findings) -> str:
    decision, k_max = found.decision, found.settings["k_max"]
    rivals = [k for k in decision.runners_up if k <= k_max and decision.k == decision.found]
    sentences = []
    if rivals:
        numbers = " or ".join(map(str, rivals))
        sentences.append(f"{numbers} groups fit nearly as well; see .at({rivals[0]}).")
    if found.widen and found.settings.get("k_min", 1) == 1:
        sentences.append(f"The range looks too short: widen it with a k_max above {k_max}.")
    return _joined(*sentences)


def _traits(found: Findings) -> str:
    """The variables of whose variance the clusters explain most, and the share of the table."""
    if found.decision.k == 1:
        return ""
    clusters, owners = found.clusters, found.encoding.owners
    total = np.bincount(owners, clusters.pooled().squares[0])
    shares = 1 - np.bincount(owners, clusters.squares.sum(axis=0)) / np.where(total, total, np.nan)
    order = np.argsort(-np.round(shares, 9), kind="stable")[:_TELLING]
    names = [
        found.encoding.variables[at] for at in order if shares[at] >= _MINOR * shares[order[0]]
    ]
    which = "They" if found.decision.support != Support.NONE else "The clusters"
    return (
        f"{which} differ most in {listed(names)}, and explain {found.whole:.1%} of the variance of "
        "the whole table."
    )


def _borders(found: Findings) -> str:
    """What assigns the rows, and on which scale."""
    decision, assigner = found.decision, found.assigner
    where = search_methods.space_in_words(decision.space)
    if decision.k == 1:
        how = ""
    elif isinstance(assigner, Mixture):
        model = f"A mixture in {where}"
        if assigner.levels:
            model = (
                "A mixture of the numbers and categories"
                if assigner.width
                else "A latent class model"
            )
        how = f"{model} assigns the rows."
        if found.settings["method"] != "mixture" and decision.agreement is not None:
            how += f" k-means agrees with it on at most {decision.agreement:.0%} of them."
    else:
        how = f"k-means in {where} assigns the rows."
        if decision.agreement is not None:
            how += (
                f" The mixture that counted the groups agrees on {decision.agreement:.0%} of them."
            )
    return _joined(how, _logarithms(found.encoding))


def _logarithms(encoding: Encoding) -> str:
    if not encoding.transforms:
        return ""
    shifted = any(each.shift for each in encoding.transforms.values())
    shifts = ", after a shift where there are zeros (see .transforms)" if shifted else ""
    return f"Put on a log scale for skewness{shifts}: {listed(list(encoding.transforms))}."


def _scores(found: Findings) -> tuple[Piece, ...]:
    decision = found.decision
    if decision.found == 1 or not decision.scores:
        return ()
    shown = {k: score for k, score in decision.scores.items() if 1 < k <= found.settings["k_max"]}
    marks = [f"{'*' if k == decision.k else ''}{score:z.0f}" for k, score in shown.items()]
    table = pd.DataFrame([marks], pd.Index(["score"], name="k"), list(shown))
    return (
        Exhibit(
            "Evidence for each k: the higher the score, the better (* this result)",
            table,
        ),
    )


def _paper_tables(found: Findings) -> list[Piece]:
    elbows, curves = found.decision.elbows, found.curves

    def marked(kind: str) -> pd.DataFrame:
        cells = {
            curve.name: [
                f"{'*' if k == elbows[curve.space] else ''}{value:z.4f}"
                for k, value in enumerate(curve.measure(kind), 1)
            ]
            for curve in curves
        }
        return pd.DataFrame(cells, pd.RangeIndex(1, len(curves[0].local) + 1, name="k"))

    mark = "(* the chosen k)" if found.settings["elbow"] == DEFAULT_ELBOW else "(* elbow)"
    bends = ", ".join(f"{peak_k(curvature(curve.local))} in {curve.name}" for curve in curves)
    components = found.components.iloc[: max(_COMPONENTS_SHOWN, *elbows)]
    return [
        Exhibit("Components: share of the variance", components.map("{:.4f}".format)),
        Exhibit(f"Local measure: share of a space that k-means explains {mark}", marked("local")),
        Exhibit(f"Global measure: share of the whole table {mark}", marked("global")),
        f"The paper's curvature elbow is {bends}.",
    ]


def _choice(found: Findings) -> str:
    """How the space was chosen."""
    decision, measure = found.decision, found.settings["measure"]
    value = found.explained if measure == "local" else found.whole
    opening = f"Decision: k = {decision.k} in {found.space}"
    if decision.k == 1:
        return f"{opening}."
    threshold = number(found.settings["threshold"])
    opening += f", where the {measure} measure is {value:.4f}"
    if not found.met:
        curves = len(found.curves[0].local)
        least = f"k = {found.k_needed}" if found.k_needed else f"more than {curves} clusters"
        where = "SO" if decision.method == Method.MIXTURE else found.space
        return (
            f"{opening}. The threshold of {threshold} is not met; for k-means in {where} that "
            f"takes {least}. The threshold chooses among spaces, and is no test of the clusters."
        )
    opening += f", which meets the threshold of {threshold}."
    if decision.space == WHOLE or decision.method == Method.MIXTURE:
        return opening
    whole = measured(found.curves[0], decision.elbows[WHOLE], measure)
    why = "does not" if whole < found.settings["threshold"] else "misplaces more rows"
    return f"{opening} SO {why}."


def _cautions(found: Findings) -> str:
    notes, k_max = [], len(found.curves[0].local)
    if k_max < found.settings["k_max"]:
        notes.append(f"k was capped at {k_max}, as the table has only {k_max} distinct rows.")
    if found.settings["paper"]:
        notes.append(
            "As in the paper, the subspaces project the unscaled table, so their measures "
            "are not comparable with SO's; pcakm.search gives consistent ones."
        )
    return _joined(*notes)
