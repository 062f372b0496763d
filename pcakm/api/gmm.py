"""Mixtures: latent profiles and latent classes."""

import math
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np

from pcakm.engine.moments import Moments, table_moments
from pcakm.engine.space import Space
from pcakm.errors import InputError
from pcakm.mixture.criteria import CRITERIA
from pcakm.mixture.family import ALIASES, MODELS, ONE_COLUMN_MODELS, TURNING, Family
from pcakm.mixture.sweep import sweep
from pcakm.report.mixture import every_fit_failed
from pcakm.results.mixture import MixtureResult, fit_fields
from pcakm.table import limits
from pcakm.table.missing import Missing
from pcakm.table.names import listed
from pcakm.table.prepared import Prepared
from pcakm.table.reading import read_table, with_sparse_rows
from pcakm.table.selection import Categories, Columns, Selection

_NAMES = (*ALIASES, *MODELS, *ONE_COLUMN_MODELS, "all")
_FREEDOMS = {"gaussian": math.inf, "t": None}
_MOST_TURNED = 200  # columns; beyond, one M-step that turns axes takes seconds
_COPIES = 24  # of each covariance, in the runs of EM that a model keeps


@limits.within_memory
def gmm(
    data: Any,
    k: int | Iterable[int],
    *,
    covariance: str | Iterable[str] = "full",
    tails: str = "gaussian",
    components: int | None = None,
    criterion: str = "bic",
    scale: bool = False,
    columns: Columns = None,
    categories: Categories = False,
    weights: Any = None,
    counts: Any = None,
    impute: bool = True,
    missing: Missing = None,
    seed: int = 0,
) -> MixtureResult:
    """Fit a mixture by EM, choosing among several `k` and models of `covariance`.

    - `covariance`: one or several of mclust's 14 models, such as "EEI", or "all" of them. "full",
      "tied", "diagonal" and "spherical" are VVV, EEE, VVI and VII. One column has "E" and "V".
    - `tails`: "gaussian", or "t" for heavy tails, whose degrees of freedom are estimated.
    - `components`: fit in this many leading principal components instead of the columns. It is
      one number, because likelihoods in different subspaces cannot be compared.
    - `criterion`: "bic", "aic", "sabic" or "icl". The lowest wins.
    - `categories`: category columns join in as the indicators of latent classes.
    - `impute`: a row with gaps counts by the values that it has. False drops it, as mclust must.

    In R: `mclust::Mclust(x, G = k, modelNames = "VVV")`.

    >>> import pcakm
    >>> mixture = pcakm.gmm(pcakm.datasets.faithful(), range(1, 6))
    >>> mixture.k, round(mixture.bic, 1)
    (2, 2322.2)
    """
    asked = islice(k, limits.MAX_MIXTURE_K + 2) if isinstance(k, Iterable) else [k]
    ks = sorted({limits.whole_number("k", each, most=limits.MAX_MIXTURE_K) for each in asked})
    several = isinstance(covariance, Iterable) and not isinstance(covariance, str)
    named = [
        limits.one_of("covariance", each, _NAMES)
        for each in (covariance if several else [covariance])
    ]
    if not ks or not named:
        raise InputError("There is no model to fit. Give at least one k and one covariance.")
    if components is not None:
        components = limits.whole_number("components", components)
    criterion = limits.one_of("criterion", criterion, CRITERIA)
    freedom = _FREEDOMS[limits.one_of("tails", tails, _FREEDOMS)]
    seed = limits.whole_number("seed", seed, 0)

    scale = limits.flag("scale", scale)
    selection = Selection(columns, categories, weights, counts, impute, missing)
    table = read_table(data, selection, varying=scale or components is None)
    width = components or len(table.encoding.numeric)
    kinds = _models(named, width)
    _check_size(width, ks, kinds)
    levels: tuple[int, ...]
    if components:
        table = table.as_numbers()
        prepared, levels = Prepared.of(table), ()
        space = _subspace(prepared, scale, components)
    else:
        prepared, levels = Prepared.of(with_sparse_rows(table)), tuple(table.encoding.level_counts)
        moments = prepared.moments if prepared.table is table else table_moments(table)
        space = _space(moments, width, scale)
    rows = prepared.sampled(space, seed)
    limits.enough_rows(ks[0], len(rows.sample))
    del prepared  # each of these holds a copy of the table
    best, grid = sweep(rows, levels, ks, [Family(kind, freedom) for kind in kinds], criterion, seed)
    del rows
    if not best:
        raise InputError(every_fit_failed(grid, width))
    settings = {"k": ks, "covariance": kinds, "components": components, "criterion": criterion}
    return MixtureResult(
        **fit_fields(table, space, best),
        settings=settings | {"tails": tails, "scale": bool(scale), "seed": seed},
        _grid=tuple(grid),
    )


def _models(named: list[str], width: int) -> list[str]:
    if width > 1 and (single := set(named) & set(ONE_COLUMN_MODELS)):
        raise InputError(
            f"covariance={min(single)!r} is for one column, and there are {width}. Use 'EEE' for "
            "equal covariances or 'VVV' for varying ones."
        )
    if not width:  # latent classes have no covariances
        return ["none"]
    every = MODELS if width > 1 else ONE_COLUMN_MODELS
    return list(
        dict.fromkeys(kind for name in named for kind in (every if name == "all" else [name]))
    )


def _space(moments: Moments, width: int, scale: bool) -> Space:
    """Centre the numbers, and perhaps scale them as `pca` would. The codes after them stay."""
    numeric = np.arange(moments.means.shape[1]) < width
    spreads = moments.deviations if numeric.all() else np.sqrt(moments.squares / moments.present)
    return Space(np.where(numeric, moments.means[0], 0), np.where(numeric & scale, spreads[0], 1))


def _subspace(prepared: Prepared, scale: bool, components: int) -> Space:
    pca = prepared.components(scale)
    if components > pca.rank:
        raise InputError(
            f"components is {components}, but the table has only {pca.rank} that vary. "
            f"Use {pca.rank} or fewer."
        )
    return pca.space.leading(components)


def _check_size(width: int, ks: list[int], kinds: list[str]) -> None:
    remedy = "Fit in the leading principal components, with components=20 for instance."
    if width > limits.MAX_MIXTURE_COLUMNS:
        raise InputError(
            f"A mixture in {width:,} columns is above the limit of "
            f"{limits.MAX_MIXTURE_COLUMNS:,}. {remedy}"
        )
    if width > _MOST_TURNED and (turning := [kind for kind in kinds if kind in TURNING]):
        raise InputError(
            f"The limit is {_MOST_TURNED} columns for {listed(turning)}, and there are {width:,}. "
            f"{remedy} Or name other models of covariance."
        )
    matrices = float(np.sum(ks)) * len(kinds) * width**2
    limits.fits_in_memory(_COPIES * matrices, "This grid of mixtures", f"{remedy} Or try fewer k.")
