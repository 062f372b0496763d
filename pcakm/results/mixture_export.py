"""What R needs to check a mixture. The result imports this module, which knows it by its fields."""

from typing import Any

import numpy as np

from pcakm.engine.arrays import Ints
from pcakm.engine.assigner import Record
from pcakm.errors import InputError
from pcakm.mixture.criteria import SCORES, rank
from pcakm.mixture.family import Family
from pcakm.mixture.model import Mixture
from pcakm.mixture.run import Fault
from pcakm.report.r_script import RScript
from pcakm.results.r_export import MAX_CELLS, claimed, clustering_script


def mixture_script(result: Any) -> RScript:
    """The script that checks a mixture, and every row of its grid."""
    mixture, grid, criteria = result._mixture, result._grid, result.criteria
    components, criterion = result.settings["components"], result.settings["criterion"]
    if (count := criteria["k"].sum() * mixture.width**2) > MAX_CELLS:
        raise InputError(
            f"A check in R holds every model's covariances, here {count:,} numbers, and the "
            f"limit is {MAX_CELLS:,}. Check a fit with fewer k, or fewer components."
        )
    encoding = result._model.encoding
    given = {
        "code": mixture.family.code(mixture.width),
        "components": components,
        "criterion": criterion,
        "chosen": rank(criterion, result._fit) == min(rank(criterion, fit) for fit in grid),
        "informing": 1 if encoding.answered < 1 and not components else encoding.needed,
        "tight": result._fit.tight,
        "estimate_freedom": mixture.family.freedom is None and mixture.width > 0,
        "level_counts": np.array(mixture.levels) if mixture.levels else None,
        "ks": criteria["k"],
        "codes": tuple(Family(fit.covariance).code(mixture.width) for fit in grid),
        "stand_ins": np.array([f.loglik if f.fault == Fault.NESTED else np.nan for f in grid]),
    }
    ours = claimed(result, *SCORES, "freedom", "proportions", "classification")
    ours |= claimed(result, "probabilities", "uncertainty") | {
        "covariances": result.covariances if mixture.width else None,
        "level_probabilities": result.level_probabilities if mixture.levels else None,
        "criteria": criteria[[*SCORES, "smallest"]],
        "loadings": result.pca.loadings if components else None,
        "model": parameters(mixture, result._model.order),
        "grid": [parameters(fit.mixture, np.arange(fit.k)) if fit.mixture else {} for fit in grid],
    }
    script = clustering_script(result, "mixture", given, ours)
    return RScript(("density", *script.checks), script.given, script.ours)


def parameters(mixture: Mixture, order: Ints) -> Record:
    """A mixture as the R functions take it, with its components in this order."""
    mixture = mixture.reordered(order)
    return {
        "proportions": mixture.proportions,
        "means": mixture.means if mixture.width else None,
        "covariances": list(mixture.covariances) if mixture.width else None,
        "freedom": mixture.freedom,
        "levels": list(mixture.level_probabilities),
    }
