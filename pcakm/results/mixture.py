"""The result of `pcakm.gmm`."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.assigner import Record
from pcakm.errors import InputError
from pcakm.mixture.assigner import MostProbable
from pcakm.mixture.model import Mixture, MixtureFit
from pcakm.report.clusters import Wording
from pcakm.report.document import Exhibit, Piece, number, plural
from pcakm.report.r_script import RScript
from pcakm.results.clustering import Clustering
from pcakm.results.drawings import Drawing
from pcakm.results.model import row_table
from pcakm.results.pca import component_names
from pcakm.results.r_export import MAX_CELLS, claimed, clustering_script
from pcakm.table.reading import open_new
from pcakm.table.source import Source

_SCORES = ("loglik", "parameters", "bic", "aic", "icl")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MixtureResult(Clustering):
    """A Gaussian mixture. A row's cluster is its most probable component.

    The likelihood is that of the fitted space: the columns, scaled if asked, or their leading
    components. Lower criteria are better, so mclust's have the opposite sign.
    """

    kind: ClassVar[str] = "mixture"

    loglik: float
    """The log-likelihood."""
    parameters: int
    """The number of free parameters."""
    bic: float
    """The Bayesian information criterion."""
    aic: float
    """Akaike's information criterion."""
    icl: float
    """The integrated completed likelihood: BIC with a penalty for overlap."""
    _grid: tuple[MixtureFit, ...]

    @property
    def covariance(self) -> str:
        """The kind of covariance of the chosen model."""
        return self._mixture.covariance

    @property
    def proportions(self) -> pd.Series:
        """The mixing weights."""
        model = self._model
        return pd.Series(self._mixture.proportions[model.order], model.index, name="proportion")

    @property
    def _means(self) -> pd.DataFrame:
        """A row per component: its mean, in the user's units."""
        model = self._model
        return pd.DataFrame(
            model.encoding.space.restore(self._mixture.means[model.order]),
            model.index,
            self._variables,
        )

    @property
    def covariances(self) -> pd.DataFrame:
        """Each component's covariance matrix, in the user's units or in the leading components."""
        space, matrices = self._model.encoding.space, self._mixture.covariances[self._model.order]
        names = self._variables if space.basis is None else component_names(space.width)
        if space.basis is None:
            matrices = matrices * np.outer(space.scale, space.scale)
        rows = pd.MultiIndex.from_product([self._model.index, names])
        return pd.DataFrame(matrices.reshape(-1, space.width), rows, names)

    @property
    def probabilities(self) -> Any:
        """Each cluster's probability for each row, on the user's index."""
        return self._probabilities(self._rows("probabilities").table.source)

    @property
    def uncertainty(self) -> Any:
        """One less each row's greatest probability."""
        return (1 - self.probabilities.max(axis=1)).rename("uncertainty")

    @property
    def criteria(self) -> pd.DataFrame:
        """A row per model tried. A collapsed fit has no criteria, and `problem` says why."""
        names = "k", "covariance", *_SCORES, "converged", "problem"
        return pd.DataFrame(
            [[getattr(fit, name) for name in names] for fit in self._grid], columns=names
        )

    def predict_probabilities(self, new: Any) -> Any:
        """Each cluster's probability for each row of another table."""
        return self._probabilities(open_new(new, self._model.encoding))

    @property
    def _mixture(self) -> Mixture:
        assert isinstance(self._model.assigner, MostProbable)
        return self._model.assigner.mixture

    @property
    def _where(self) -> str:
        space = self._model.encoding.space
        return (
            ""
            if space.basis is None
            else f" in the first {plural(space.width, 'principal component')}"
        )

    def _title(self) -> str:
        return f"Gaussian mixture: {plural(self.k, 'component')}, {self.covariance} covariance"

    def _particulars(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("covariance", *_SCORES)}

    def _cluster_table(self) -> pd.DataFrame:
        return super()._cluster_table().assign(proportion=self.proportions)

    def _scores(self) -> pd.DataFrame:
        """The chosen criterion, by k and kind of covariance."""
        return self.criteria.pivot(
            index="k", columns="covariance", values=self.settings["criterion"]
        )

    def _account(self) -> list[Piece]:
        criterion = self.settings["criterion"].upper()
        pieces: list[Piece] = [
            f"Fitted by EM{self._where}. Log-likelihood {number(self.loglik)} with "
            f"{plural(self.parameters, 'parameter')}; BIC {number(self.bic)}, AIC "
            f"{number(self.aic)}, ICL {number(self.icl)}."
        ]
        if len(self._grid) > 1:
            pieces.append(Exhibit(f"{criterion} of each model; the lowest wins", self._scores()))
            if self.k == max(fit.k for fit in self._grid) > min(fit.k for fit in self._grid):
                pieces.append("The largest k tried wins, so a wider range may hold a better one.")
        collapsed: dict[tuple[str, str], list[str]] = {}
        for fit in self._grid:
            if fit.problem:
                collapsed.setdefault((fit.covariance, fit.problem), []).append(str(fit.k))
        pieces += [
            f"Left out, k = {', '.join(ks)} with {covariance} covariance: {problem}."
            for (covariance, problem), ks in collapsed.items()
        ]
        return pieces

    def _methods(self) -> str:
        choice = (
            f" It had the lowest {self.settings['criterion'].upper()} of {len(self._grid)} models."
            if len(self._grid) > 1
            else ""
        )
        return (
            f"A Gaussian mixture of {plural(self.k, 'component')} with {self.covariance} "
            f"covariance was fitted{self._where} by the EM algorithm, started from k-means "
            f"partitions.{choice} Each row was assigned to its most probable component."
        )

    def _usual_plot(self) -> str:
        return "criteria" if len(self._grid) > 1 else super()._usual_plot()

    def _drawings(self) -> dict[str, Drawing]:
        from pcakm.report.plots import curves

        chosen = self.k, self.covariance, self.settings["criterion"]
        return super()._drawings() | {
            "criteria": lambda ax: curves.criteria(self.criteria, chosen, ax)
        }

    def _r_script(self) -> RScript:
        components, criteria = self.settings["components"], self.criteria
        if (cells := criteria["k"].sum() * self._model.encoding.space.width**2) > MAX_CELLS:
            raise InputError(
                f"A check in R holds every model's covariances, here {cells:,} numbers, and the "
                f"limit is {MAX_CELLS:,}. Check a fit with fewer k, or fewer components."
            )
        given = {
            "covariance": self.covariance,
            "components": components,
            "criterion": self.settings["criterion"],
            "ks": criteria["k"],
            "kinds": tuple(criteria["covariance"]),
        }
        scores = "loglik", "parameters", "bic", "aic", "icl"
        ours = claimed(self, *scores, "proportions", "covariances", "probabilities", "uncertainty")
        ours |= {
            "criteria": criteria[list(scores)],
            "loadings": self.pca.loadings if components else None,
            "model": _parameters(self._mixture, self._model.order),
            "grid": [
                _parameters(fit.mixture, slice(None)) if fit.mixture else {} for fit in self._grid
            ],
        }
        return clustering_script(self, "mixture", given, ours)

    def _wording(self) -> Wording:
        return Wording(self._title(), self._account(), self._methods())

    def _details(self) -> Record:
        grid = [vars(fit) | {"mixture": None} for fit in self._grid]
        return {name: getattr(self, name) for name in _SCORES} | {"grid": grid}

    @classmethod
    def _from_details(cls, details: Record) -> dict[str, Any]:
        def scores(fit: Record) -> Record:
            return {name: (int if name == "parameters" else float)(fit[name]) for name in _SCORES}

        grid = tuple(MixtureFit(**fit | scores(fit)) for fit in details["grid"])
        return scores(details) | {"_grid": grid}

    def _probabilities(self, source: Source) -> Any:
        model = self._model
        compute = partial(_by_cluster, self._mixture, model.order)
        return source.per_row(partial(row_table, model.encoding, compute, model.index))


def _by_cluster(mixture: Mixture, order: Ints, points: Floats) -> Floats:
    return mixture.posterior(points)[0][order]


def _parameters(mixture: Mixture, order: Ints | slice) -> Record:
    return {
        "proportions": mixture.proportions[order],
        "means": mixture.means[order],
        "covariances": list(mixture.covariances[order]),
    }
