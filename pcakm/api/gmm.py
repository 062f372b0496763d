"""Gaussian mixtures."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np

from pcakm.engine.space import Space, standard_space
from pcakm.errors import InputError
from pcakm.mixture.assigner import MostProbable
from pcakm.mixture.model import COVARIANCES, CRITERIA
from pcakm.mixture.sweep import sweep
from pcakm.results.assembly import shared_fields
from pcakm.results.mixture import MixtureResult
from pcakm.table import limits
from pcakm.table.missing import Missing
from pcakm.table.prepared import Prepared
from pcakm.table.reading import read_table
from pcakm.table.selection import Categories, Columns, Selection
from pcakm.table.table import Table


def gmm(
    data: Any,
    k: int | Iterable[int],
    *,
    covariance: str | Iterable[str] = "full",
    components: int | None = None,
    criterion: str = "bic",
    scale: bool = False,
    columns: Columns = None,
    categories: Categories = False,
    weights: Any = None,
    counts: Any = None,
    impute: bool = False,
    missing: Missing = None,
    seed: int = 0,
) -> MixtureResult:
    """Fit a Gaussian mixture by EM, choosing among several `k` and kinds of `covariance`.

    - `covariance`: "full", "tied", "diagonal" or "spherical" (mclust's VVV, EEE, VVI and VII).
    - `components`: fit in this many leading principal components instead of the columns. It is
      one number, because likelihoods in different subspaces cannot be compared.
    - `criterion`: "bic", "aic" or "icl". The lowest wins.

    In R: `mclust::Mclust(x, G = k, modelNames = "VVV")`.

    >>> import pcakm
    >>> mixture = pcakm.gmm(pcakm.datasets.faithful(), range(1, 6))
    >>> mixture.k, round(mixture.bic, 1)
    (2, 2322.2)
    """
    asked = islice(k, limits.MAX_MIXTURE_K + 2) if isinstance(k, Iterable) else [k]
    ks = sorted({limits.whole_number("k", each, most=limits.MAX_MIXTURE_K) for each in asked})
    named = [covariance] if isinstance(covariance, str) else covariance
    kinds = list(dict.fromkeys(limits.one_of("covariance", kind, COVARIANCES) for kind in named))
    if not ks or not kinds:
        raise InputError("There is no model to fit. Give at least one k and one covariance.")
    if components is not None:
        components = limits.whole_number("components", components)
    criterion = limits.one_of("criterion", criterion, CRITERIA)
    seed = limits.whole_number("seed", seed, 0)

    scale = limits.flag("scale", scale)
    selection = Selection(columns, categories, weights, counts, impute, missing)
    table = read_table(data, selection, varying=scale or components is None).as_numbers()
    _check_size(table, ks, kinds, components)
    prepared = Prepared.of(table)
    space = _space(prepared, scale, components)
    rows = prepared.sampled(space, seed)
    limits.enough_rows(ks[0], len(rows.sample))
    best, grid = sweep(rows, ks, kinds, criterion, seed)
    assert best.mixture is not None
    settings = {"k": ks, "covariance": kinds, "components": components, "criterion": criterion}
    return MixtureResult(
        **shared_fields(table, space, MostProbable(best.mixture)),
        settings=settings | {"scale": bool(scale), "seed": seed},
        converged=best.converged,
        loglik=best.loglik,
        parameters=best.parameters,
        bic=best.bic,
        aic=best.aic,
        icl=best.icl,
        _grid=tuple(grid),
    )


def _space(prepared: Prepared, scale: bool, components: int | None) -> Space:
    if components is None:
        return standard_space(prepared.moments, scale)
    pca = prepared.components(scale)
    if components > pca.rank:
        raise InputError(
            f"components is {components}, but the table has only {pca.rank} that vary. "
            f"Use {pca.rank} or fewer."
        )
    return pca.space.leading(components)


def _check_size(table: Table, ks: list[int], kinds: list[str], components: int | None) -> None:
    width = components or len(table.encoding.variables)
    remedy = "Fit in the leading principal components, with components=20 for instance."
    if width > limits.MAX_MIXTURE_COLUMNS:
        raise InputError(
            f"A mixture in {width:,} columns is above the limit of "
            f"{limits.MAX_MIXTURE_COLUMNS:,}. {remedy}"
        )
    matrices = float(np.sum(ks)) * len(kinds) * width**2
    limits.fits_in_memory(4 * matrices, "This grid of mixtures", f"{remedy} Or try fewer k.")
