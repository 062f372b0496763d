"""The paper's Table 1: curves in the scaled table and its leading subspaces, then a decision."""

from dataclasses import dataclass, replace

import numpy as np

from pcakm.choose.curve import Curve
from pcakm.choose.decision import Decision, decide
from pcakm.components.pca import Components
from pcakm.engine.moments import Moments
from pcakm.engine.rows import Rows
from pcakm.engine.sample import Sampled, sampled
from pcakm.engine.space import Space
from pcakm.k_means.fit import Fit, finish
from pcakm.k_means.grid import solve_grid


@dataclass(frozen=True)
class Request:
    """What the user asked of a search."""

    threshold: float
    k_max: int
    measure: str
    elbow: str
    seed: int


@dataclass(frozen=True)
class Family:
    """Nested spaces: each name stands for some leading columns of one projected table."""

    space: Space
    table: Sampled
    widths: dict[str, int]


@dataclass(frozen=True)
class Outcome:
    """Every curve, the decision, and the finished clustering in the chosen space."""

    curves: list[Curve]
    decision: Decision
    space: Space
    fit: Fit


def consistent_families(
    rows: Rows, count: int, moments: Moments, pca: Components, request: Request
) -> list[Family]:
    """SO, and the subspaces j - 1, j and j + 1 of the scores Z V. SO is all of Z V, rotated."""
    j = pca.needed_for(request.threshold)
    subspaces = {f"PC1:{width}": width for width in (j - 1, j, j + 1) if 1 <= width <= pca.rank}
    scores = pca.space.leading(pca.rank)
    table = sampled(rows, count, moments, scores, request.seed)
    return [Family(scores, table, {"SO": pca.rank} | subspaces)]


def paper_families(
    rows: Rows, count: int, moments: Moments, pca: Components, request: Request
) -> list[Family]:
    """SO, and every subspace as the paper made it: the unscaled table times V / d."""
    (whole,) = consistent_families(rows, count, moments, pca, request)
    assert whole.space.basis is not None
    basis = whole.space.basis / pca.singular_values[: pca.rank]
    skewed = Space(whole.space.origin, np.ones(len(basis)), basis)
    widths = {f"PC1:{width}": width for width in range(1, pca.rank + 1)}
    table = sampled(rows, count, moments, skewed, request.seed)
    return [replace(whole, widths={"SO": pca.rank}), Family(skewed, table, widths)]


def search(families: list[Family], pca: Components, request: Request) -> Outcome:
    """Steps 1, 3 and 4. k stops at the number of distinct rows."""
    k_max = min(request.k_max, len(families[0].table.sample))
    curves = [curve for family in families for curve in _curves(family, pca, k_max, request.seed)]
    rule = request.threshold, request.measure, request.elbow, request.seed
    decision = decide(curves, *rule, basis=families[0].space.basis)
    family = next(family for family in families if decision.space in family.widths)
    chosen = next(curve for curve in curves if curve.name == decision.space)
    fit = finish(family.table, chosen.centres[decision.k - 1])
    return Outcome(curves, decision, family.space.leading(family.widths[chosen.name]), fit)


def _curves(family: Family, pca: Components, k_max: int, seed: int) -> list[Curve]:
    grid = solve_grid(family.table, sorted(set(family.widths.values())), k_max, seed)
    curves = []
    for name, width in family.widths.items():
        partitions = [grid[width, k] for k in range(1, k_max + 1)]
        costs = np.array([partition.cost for partition in partitions])
        centres = [partition.centres for partition in partitions]
        share = 1.0 if width == pca.rank else float(pca.cumulative[width - 1])
        sample = family.table.sample.leading(width)
        curves.append(Curve(name, sample, centres, 1 - costs / costs[0], share))
    return curves
