"""The result of `pcakm.gmm`."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.assigner import Record
from pcakm.engine.rows import Block, pieces
from pcakm.engine.space import Space
from pcakm.errors import InputError
from pcakm.mixture.criteria import SCORES, MixtureFit, rank
from pcakm.mixture.family import ALIASES
from pcakm.mixture.model import Mixture
from pcakm.mixture.run import Fault
from pcakm.report import mixture as words
from pcakm.report.clusters import Wording
from pcakm.report.r_script import RScript
from pcakm.results.assembly import shared_fields
from pcakm.results.clustering import Clustering
from pcakm.results.drawings import Drawing
from pcakm.results.mixture_bootstrap import intervals, likelihood_ratios, profiles
from pcakm.results.mixture_export import mixture_script
from pcakm.results.model import Model, row_table
from pcakm.results.pca import component_names
from pcakm.table import limits
from pcakm.table.names import listed
from pcakm.table.reading import open_new
from pcakm.table.source import Source
from pcakm.table.table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PLOT_RESAMPLES, _MOST_PROFILED = 100, 60


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MixtureResult(Clustering):
    """A mixture. A row's cluster is its most probable component.

    The likelihood is that of the fitted space: the columns, scaled if asked, or their leading
    components. Lower criteria are better, so mclust's have the opposite sign.
    """

    kind: ClassVar[str] = "mixture"

    _grid: tuple[MixtureFit, ...]
    _classification: Floats

    @property
    def loglik(self) -> float:
        """The log-likelihood."""
        return self._fit.loglik

    @property
    def parameters(self) -> int:
        """The number of free parameters."""
        return self._fit.parameters

    @property
    def bic(self) -> float:
        """The Bayesian information criterion."""
        return self._fit.bic

    @property
    def aic(self) -> float:
        """Akaike's information criterion."""
        return self._fit.aic

    @property
    def sabic(self) -> float:
        """BIC adjusted for the size of the sample, which puts (n + 2) / 24 in place of n."""
        return self._fit.sabic

    @property
    def icl(self) -> float:
        """The integrated completed likelihood: BIC with a penalty for overlap."""
        return self._fit.icl

    @property
    def entropy(self) -> float:
        """The relative entropy: 1 if every row is sure of its cluster, and 0 if none has a lean."""
        return self._fit.entropy

    @property
    def covariance(self) -> str:
        """The model of the covariances, by the name that it was given."""
        return self._fit.covariance

    @property
    def freedom(self) -> float | None:
        """The degrees of freedom of t tails, from 2 to 200. None for Gaussian tails."""
        return self._mixture.freedom if np.isfinite(self._mixture.freedom) else None

    @property
    def proportions(self) -> pd.Series:
        """The mixing weights."""
        model = self._model
        return pd.Series(self._mixture.proportions[model.order], model.index, name="proportion")

    @property
    def _means(self) -> pd.DataFrame:
        """A row per component: its mean, in the user's units."""
        model, count = self._model, len(self._model.encoding.numeric)
        means = profiles(model, self._mixture)
        return pd.DataFrame(means[:, :count], model.index, self._variables[:count])

    @property
    def level_probabilities(self) -> pd.DataFrame:
        """A row per cluster, and a column per level of a category: its probability there.

        These are the model's parameters; `shares` counts the rows that are assigned.
        """
        mixture, shares = self._mixture.reordered(self._model.order), self.shares
        if not mixture.levels:
            return shares.iloc[:, :0]
        return pd.DataFrame(np.hstack(mixture.level_probabilities), shares.index, shares.columns)

    @property
    def covariances(self) -> pd.DataFrame:
        """Each component's covariance matrix, in the user's units or in the leading components.

        With t tails they are scale matrices, which `freedom / (freedom - 2)` makes covariances.
        """
        space, matrices = self._model.encoding.space, self._mixture.covariances[self._model.order]
        width = self._mixture.width
        names = self._variables[:width] if space.basis is None else component_names(width)
        if space.basis is None:
            matrices = matrices * np.outer(space.scale[:width], space.scale[:width])
        rows = pd.MultiIndex.from_product([self._model.index, names])
        return pd.DataFrame(matrices.reshape(len(rows), width), rows, names)

    @property
    def probabilities(self) -> Any:
        """Each cluster's probability for each row, on the user's index."""
        return self._probabilities(self._rows("probabilities").table.source)

    @property
    def uncertainty(self) -> Any:
        """One less each row's greatest probability."""
        return (1 - self.probabilities.max(axis=1)).rename("uncertainty")

    @property
    def classification(self) -> pd.DataFrame:
        """A row per cluster: each cluster's mean probability over the rows assigned to it."""
        index = self._model.index
        return pd.DataFrame(self._classification, index, index.rename(None), copy=True)

    @property
    def criteria(self) -> pd.DataFrame:
        """A row per model tried. `problem` says why one has no criteria, or could not be chosen.

        `smallest` is the share of the rows in the smallest cluster, and `replicated` is how many
        of the `starts` reached the same likelihood.
        """
        return words.fit_table(self._grid, self._mixture.width)

    def at(self, k: int, covariance: str | None = None) -> Self:
        """Any model of the grid, as a full result. By default, the best one with this `k`."""
        fitted, width = self._rows("at()"), self._mixture.width
        k = limits.whole_number("k", k)
        fits = [fit for fit in self._grid if fit.k == k]
        if not fits:
            raise InputError(f"k = {k} was not fitted. The grid has {listed(self.settings['k'])}.")
        if covariance is not None:
            names = {fit.covariance: fit for fit in fits}
            names = {ALIASES.get(name, name): fit for name, fit in names.items()} | names
            names |= {alias: names[code] for alias, code in ALIASES.items() if code in names}
            fits = [names[limits.one_of("covariance", covariance, names)]]
        fit = min(fits, key=partial(rank, self.settings["criterion"]))
        if not fit.mixture:
            raise InputError(words.no_fit(fit, width))
        return replace(self, **fit_fields(fitted.table, self._model.encoding.space, fit))

    def lrt(self, resamples: int = 999, seed: int = 0) -> pd.DataFrame:
        """The parametric bootstrap test of each k against k - 1, with this model of covariance.

        A row per k: twice the gain in log-likelihood, and its p-value. Read down the rows, and
        keep the last k before the first large p. Like `mclust::mclustBootstrapLRT` in R.
        """
        resamples = limits.whole_number("resamples", resamples, most=limits.MAX_RUNS)
        return likelihood_ratios(self, resamples, limits.whole_number("seed", seed, 0))

    def intervals(self, level: float = 0.95, resamples: int = 200, seed: int = 0) -> pd.DataFrame:
        """Each cluster's means and level probabilities, with standard errors and intervals.

        They come from the weighted likelihood bootstrap, so they allow for the doubt about which
        rows belong where. Like `mclust::MclustBootstrap(type = "wlbs")` in R.
        """
        if limits.share("level", level) == 1:
            raise InputError("level must be under 1, such as 0.95.")
        resamples = limits.whole_number("resamples", resamples, 2, limits.MAX_RUNS)
        return intervals(self, level, resamples, limits.whole_number("seed", seed, 0))

    def predict_probabilities(self, new: Any) -> Any:
        """Each cluster's probability for each row of another table."""
        return self._probabilities(open_new(new, self._model.encoding))

    @property
    def _mixture(self) -> Mixture:
        assert isinstance(self._model.assigner, Mixture)
        return self._model.assigner

    @property
    def _fit(self) -> MixtureFit:
        own = self._mixture.k, self._mixture.family.covariance
        return next(fit for fit in self._grid if (fit.k, fit.covariance) == own)

    def _particulars(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("covariance", *SCORES)}

    def _cluster_table(self) -> pd.DataFrame:
        return super()._cluster_table().assign(proportion=self.proportions)

    def _usual_plot(self) -> str:
        return "criteria" if len(self._grid) > 1 else super()._usual_plot()

    def _drawings(self) -> dict[str, Drawing]:
        from pcakm.report.plots import mixture

        def profile(ax: "Axes | None") -> Any:
            overall, count = self._clusters.pooled(), len(self._model.encoding.numeric)
            means, deviations = overall.means[0, :count], overall.deviations[0, :count]
            table = self.intervals(resamples=_PLOT_RESAMPLES)
            return mixture.profile(table, self.proportions, means, deviations, ax)

        chosen = self.k, self.covariance, self.settings["criterion"]
        kinds = super()._drawings()
        return kinds | {
            "criteria": lambda ax: mixture.criteria(self.criteria, chosen, ax),
            "profile": profile if self._has_intervals else kinds["profile"],
            "heatmap": kinds["profile"],
        }

    def _report_plots(self) -> dict[str, str]:
        plots = super()._report_plots()
        return plots | {"profile": words.PROFILE} if self._has_intervals else plots

    @property
    def _has_intervals(self) -> bool:
        """Whether the profile plot has the rows that it needs, and room for every variable."""
        return self._fitted is not None and self._model.encoding.rank <= _MOST_PROFILED

    def _r_script(self) -> RScript:
        return mixture_script(self)

    def _wording(self) -> Wording:
        return words.wording(
            self._fit,
            self._mixture,
            self._grid,
            self.settings,
            self.classification,
            self.level_probabilities,
        )

    def _details(self) -> Record:
        grid = [_fit_record(fit) for fit in self._grid]
        return {"grid": grid, "classification": self._classification}

    @classmethod
    def _from_details(cls, details: Record) -> dict[str, Any]:
        grid = tuple(_restored_fit(fit) for fit in details["grid"])
        return {"_grid": grid, "_classification": np.array(details["classification"], float)}

    def _probabilities(self, source: Source) -> Any:
        model = self._model
        compute = partial(_by_cluster, self._mixture, model.order)
        return source.per_row(partial(row_table, model.encoding, compute, model.index))


def fit_fields(table: Table, space: Space, fit: MixtureFit) -> dict[str, Any]:
    """The fields of a result that depend on which fit of the grid it is."""
    assert fit.mixture is not None
    fields = shared_fields(table, space, fit.mixture)
    sums = np.sum(table.map_values(partial(_confusion, fields["_model"])), axis=0)
    with np.errstate(invalid="ignore"):  # a component may be no row's likeliest
        classification = sums / sums.sum(axis=1, keepdims=True)
    return fields | {"converged": fit.converged, "_classification": classification}


def _by_cluster(mixture: Mixture, order: Ints, points: Floats) -> Floats:
    return mixture.posterior(points)[0][order]


def _confusion(model: Model, block: Block) -> Floats:
    """Sums of each cluster's probability, by the cluster to which the rows are assigned."""
    return np.sum(pieces(block).map(partial(_piece_confusion, model)), axis=0)


def _piece_confusion(model: Model, block: Block) -> Floats:
    assert isinstance(model.assigner, Mixture)
    shares = model.assigner.posterior(model.encoding.points(block.columns))[0]
    labels, k = shares.argmax(axis=0), len(shares)
    sums = np.array([np.bincount(labels, each * block.weights, k) for each in shares])
    return sums.T[np.ix_(model.order, model.order)]


def _fit_record(fit: MixtureFit) -> Record:
    """Only the chosen model's parameters are saved, since the others serve only `at`."""
    kept = {name: value for name, value in vars(fit).items() if name != "mixture"}
    return kept | {"fault": fit.fault.name}


def _restored_fit(record: Record) -> MixtureFit:
    floats = {*SCORES, "smallest"} - {"parameters"}
    numbers: Record = {name: float(record[name]) for name in floats}
    numbers["fault"] = Fault[record["fault"]]
    return MixtureFit(**record | numbers)
