"""The verbs that scale and decompose a table."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Mask
from pcakm.engine.moments import Moments, group_moments, merge, table_moments
from pcakm.engine.rows import Block
from pcakm.engine.space import Space, standard_space
from pcakm.errors import InputError, SetAsideWarning
from pcakm.results.pca import PCAResult
from pcakm.results.pca_supplementary import supplement
from pcakm.results.sums import SumsOfSquares, split_squares
from pcakm.table import limits
from pcakm.table.alongside import aligned
from pcakm.table.encoding import Encoding
from pcakm.table.missing import Missing
from pcakm.table.opening import open_source
from pcakm.table.prepared import Prepared, read_for_pca
from pcakm.table.reading import read_table, with_sparse_rows
from pcakm.table.selection import Categories, Columns, Selection
from pcakm.table.source import Part
from pcakm.table.table import Table


def scale(data: Any, *, columns: Columns = None, weights: Any = None, counts: Any = None) -> Any:
    """The numeric columns, centred and divided by their standard deviations (divisor n - 1).

    Gaps stay gaps. A numeric column that is no measurement is left out, with a warning.

    In R: `scale(x)`.

    >>> import pcakm
    >>> pcakm.scale(pcakm.datasets.iris()).head(1).round(3)
       Sepal.Length  Sepal.Width  Petal.Length  Petal.Width
    0        -0.898        1.016        -1.336       -1.311
    """
    selection = Selection(columns, weights=weights, counts=counts, impute=True)
    table = with_sparse_rows(read_table(data, selection, varying=True))
    _warn_of_set_aside(table)
    moments = table_moments(table)
    return table.source.per_row(partial(_scaled, table.encoding, standard_space(moments, True)))


def _scaled(encoding: Encoding, space: Space, part: Part) -> pd.DataFrame:
    values = encoding.values(part)[0] - space.origin[:, None]
    values /= space.scale[:, None]
    return pd.DataFrame(values.T, part.frame.index, pd.Index(encoding.variables), copy=False)


@limits.within_memory
def pca(
    data: Any,
    *,
    scale: bool = True,
    columns: Columns = None,
    categories: Categories = False,
    supplementary: Columns = None,
    weights: Any = None,
    counts: Any = None,
    impute: bool = False,
    missing: Missing = None,
    seed: int = 0,
) -> PCAResult:
    """The principal components of the numeric columns, scaled unless `scale` is false.

    With `categories`, this is the factor analysis of mixed data (FAMD), and for categories alone
    it is multiple correspondence analysis (MCA). `supplementary` columns, numeric or not, take no
    part, but are related to the components afterwards. `seed` serves only the parallel analysis.

    In R: `prcomp(x, scale. = TRUE)`, or FactoMineR's `PCA(x)`, `FAMD(x)` and `MCA(x)`.

    >>> import pcakm
    >>> components = pcakm.pca(pcakm.datasets.iris())
    >>> components.cumulative.round(4).tolist()
    [0.7296, 0.9581, 0.9948, 1.0]
    >>> components.n_components(0.8), components.n_components("kaiser")
    (2, 1)
    """
    scale = limits.flag("scale", scale)
    seed = limits.whole_number("seed", seed, 0)
    if isinstance(supplementary, Iterator):  # it is read twice
        supplementary = list(supplementary)
    selection = Selection(columns, categories, weights, counts, impute, missing, supplementary)
    table = read_for_pca(data, selection, scale).as_numbers(rare_share=0.0)
    prepared = Prepared.of(table)
    result = PCAResult._of(prepared, scale, seed)
    return replace(result, _supplement=supplement(table, result._components, selection))


def sums_of_squares(
    data: Any,
    labels: Any,
    *,
    scale: bool = False,
    columns: Columns = None,
    weights: Any = None,
    counts: Any = None,
) -> SumsOfSquares:
    """How much of the table's sum of squares any grouping explains.

    `labels` is a column name, or a value for each row. Rows without a label are left out.

    In R: `totss`, `tot.withinss` and `betweenss` of a `kmeans` result.

    >>> import pcakm
    >>> round(pcakm.sums_of_squares(pcakm.datasets.iris(), "Species").explained, 4)
    0.8689
    """
    source, _ = open_source(data)
    if source.lazy:
        raise InputError("sums_of_squares needs a table in memory. Call .compute() on it first.")
    groups, name = aligned(source.frame, labels, "labels")
    codes, levels = pd.factorize(groups)
    if not len(levels):
        raise InputError("No row has a label. Give labels that are not all missing.")
    if name is not None and columns is None:
        data = source.frame.drop(columns=name)
    selection = Selection(columns, weights=weights, counts=counts)
    table = read_table(data, selection, varying=limits.flag("scale", scale))

    def measure(part: Part, block: Block, used: Mask | None) -> Moments:
        own = codes[part.key[1] :][: len(part.frame)]
        own = own if used is None else own[used]
        # Rows without a label form one more group, which is then dropped.
        return group_moments(block, own % (len(levels) + 1), len(levels) + 1)

    clusters = merge(table.map_parts(measure)).take(np.arange(len(levels)))
    divisors = clusters.pooled().deviations[0] if scale else np.ones(clusters.means.shape[1])
    return SumsOfSquares(*split_squares(clusters, divisors, table.intake.weight_unit))


def _warn_of_set_aside(table: Table) -> None:
    head = table.source.head
    for name, why in table.intake.set_aside:
        if why not in ("weights", "not chosen") and head[name].dtype.kind in "iuf":
            warnings.warn(f"Set aside: {name!r} ({why}).", SetAsideWarning, stacklevel=3)
