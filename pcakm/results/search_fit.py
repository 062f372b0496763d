"""Turns a search into the fields of its result, at the rule's k or another."""

from dataclasses import dataclass, replace
from typing import Any

from pcakm.choose.curve import WHOLE, FittedCurve
from pcakm.choose.decision import Decision
from pcakm.choose.search import Search, share_of
from pcakm.engine.space import Space
from pcakm.k_means.centres import Centres
from pcakm.results.assembly import shared_fields
from pcakm.table.table import Table


@dataclass(frozen=True)
class SearchedTable:
    """A table and all that was fitted to it."""

    numbers: Table  # with gaps filled and an indicator for each level
    search: Search
    settings: dict[str, Any]

    def fields(self, k: int | None = None) -> dict[str, Any]:
        search = self.search
        decision, mixture = search.decide(k)
        if mixture and search.groups:
            table = self.numbers
            if mixture.levels:  # latent classes take gaps and codes as they are
                table = replace(table, encoding=replace(table.encoding, imputer=None))
            fields = shared_fields(table, search.groups.space, mixture) | {"converged": True}
            curves = search.curves
        else:
            fields, curves = self._by_k_means(decision)
        return fields | {
            "settings": self.settings | ({"at": k} if k else {}),
            "_decision": decision,
            "_curves": {curve.name: curve for curve in curves},
            "_share": share_of(search.pca, decision.space or search.pca.rank),
            "_singular_values": search.pca.singular_values,
            "_searched": self,
        }

    def _by_k_means(self, decision: Decision) -> tuple[dict[str, Any], list[FittedCurve]]:
        """The fields, and the curves with the chosen partition as it was finished."""
        space, fit = self.search.finished(decision)
        centres = fit.centres
        if decision.space == WHOLE:  # undo the rotation, which only served to share work
            assert space.basis is not None
            centres = centres @ space.basis.T
            space = Space(space.origin, space.scale)
        fields = shared_fields(self.numbers, space, Centres(centres))
        explained = fields["_between"] / (fields["_between"] + fields["_within"].sum())
        # SO shares its partitions with the subspace of all the components.
        chosen = self.search.curve(decision.space).centres[0]
        curves = [
            curve.finished(fit.centres, explained) if curve.centres[0] is chosen else curve
            for curve in self.search.curves
        ]
        return fields | {"converged": fit.converged}, curves
