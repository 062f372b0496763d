"""What a mixture says for itself."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from pcakm.mixture.criteria import MixtureFit
from pcakm.mixture.family import Family
from pcakm.mixture.model import Mixture
from pcakm.mixture.run import Fault
from pcakm.report.clusters import Wording
from pcakm.report.document import Exhibit, Piece, number, plural
from pcakm.report.methods import T_MIXTURES

PROFILE = "Each cluster's estimated means and level probabilities, with 95% bootstrap intervals."
_STAR = "* Left out of the choice, for the reason below."
_PROBLEMS = {
    Fault.NONE: "",
    Fault.SPARSE: "a component has no rows",
    Fault.CONSTANT: "a component collapsed onto one value of a column",
    Fault.FLAT: "a component collapsed onto a line or plane",
    Fault.CONSTANT_COLUMN: "a column is constant",
    Fault.COLLINEAR: "the columns are collinear",
    Fault.HANDFUL: "a component rests on a handful of rows",
    Fault.TIES: "a component sits on tied values of a column",
    Fault.UNCONVERGED: "EM did not converge",
    Fault.NESTED: "no fit beat a simpler model that this one contains, whose likelihood is shown",
}
_MEANINGS = {
    "EII": "spheres of one size",
    "VII": "spheres of varying size",
    "EEI": "equal variances and no covariances",
    "VEI": "proportional variances and no covariances",
    "EVI": "varying variances of equal volume, and no covariances",
    "VVI": "varying variances and no covariances",
    "EEE": "one covariance matrix for all components",
    "VEE": "proportional covariance matrices",
    "EVE": "ellipsoids of equal volume and orientation",
    "VVE": "ellipsoids of equal orientation",
    "EEV": "ellipsoids of equal volume and shape",
    "VEV": "ellipsoids of equal shape",
    "EVV": "ellipsoids of equal volume",
    "VVV": "a free covariance matrix for each component",
}
# The usual reading of entropy in reports of latent profiles.
_SEPARATIONS = ((0.8, "are well separated"), (0.6, "overlap somewhat"), (-math.inf, "overlap much"))
_WORKS = (
    "Celeux, G., & Govaert, G. (1995). Gaussian parsimonious clustering models. Pattern "
    "Recognition, 28(5), 781-793.",
    "Dempster, A. P., Laird, N. M., & Rubin, D. B. (1977). Maximum likelihood from incomplete "
    "data via the EM algorithm. Journal of the Royal Statistical Society B, 39(1), 1-38.",
    T_MIXTURES,
)
_COLUMNS = (
    *("k", "covariance", "loglik", "parameters", "bic", "aic", "icl"),
    *("sabic", "entropy", "smallest", "starts", "replicated", "converged"),
)
_FORMATS = dict.fromkeys(["loglik", "parameters", "aic", "bic", "sabic", "icl"], "{:,.1f}") | {
    "parameters": "{:,}",
    "entropy": "{:.3f}",
    "smallest": "{:.1%}",
}


def problem(fit: MixtureFit, width: int) -> str:
    """Why a model in `width` numeric columns was left out, or nothing."""
    needed = Family(fit.covariance).rows_needed(width)
    if fit.fault == Fault.SPARSE and needed:
        return f"a component has fewer than the {needed} rows that its covariance needs"
    return _PROBLEMS[fit.fault]


def no_fit(fit: MixtureFit, width: int) -> str:
    return (
        f"There is no fit for k = {fit.k} with {fit.covariance} covariance: "
        f"{problem(fit, width)}. Choose another model from .criteria."
    )


def every_fit_failed(grid: Sequence[MixtureFit], width: int) -> str:
    reasons = "; ".join(dict.fromkeys(problem(fit, width) for fit in grid))
    return (
        f"Every mixture collapsed: {reasons}. Try a smaller k, a simpler covariance such as "
        "'EEI' or 'spherical', or fewer columns or principal components. Ratings and counts with "
        "few values can be fitted as categories."
    )


def fit_table(grid: Sequence[MixtureFit], width: int) -> pd.DataFrame:
    rows = [[*(getattr(fit, name) for name in _COLUMNS), problem(fit, width)] for fit in grid]
    return pd.DataFrame(rows, columns=[*_COLUMNS, "problem"])


def wording(
    fit: MixtureFit,
    mixture: Mixture,
    grid: Sequence[MixtureFit],
    settings: Mapping[str, Any],
    classification: pd.DataFrame,
    level_probabilities: pd.DataFrame,
) -> Wording:
    components, criterion = settings["components"], settings["criterion"]
    where = f" in the first {plural(components, 'principal component')}" if components else ""
    kind = "Gaussian mixture" if math.isinf(mixture.freedom) else "t mixture"
    title = f"{kind}: {plural(fit.k, 'component')}, {fit.covariance} covariance"
    if not mixture.width:
        kind = "latent class model"
        title = f"Latent class model: {_classes(fit.k)}"
    account: list[Piece] = [
        f"Fitted by EM{where}{_model(mixture)}. Log-likelihood {number(fit.loglik)} with "
        f"{plural(fit.parameters, 'parameter')}; BIC {number(fit.bic)}, AIC {number(fit.aic)}, "
        f"ICL {number(fit.icl)}.{_replication(fit)}",
        f"Do not rely on this fit: {problem(fit, mixture.width)}." if fit.fault else "",
    ]
    sound = [each for each in grid if not each.fault and math.isfinite(each.loglik)]
    lowest = min((getattr(each, criterion) for each in sound), default=math.nan)
    won = len(grid) > 1 and not fit.fault and getattr(fit, criterion) <= lowest + 1e-5
    alternatives = _comparison(fit, grid, criterion, mixture.width, won) if len(grid) > 1 else []
    if mixture.levels:
        names = [f"{variable}: {level}" for variable, level in level_probabilities.columns]
        cells = _probabilities(level_probabilities.T.set_axis(names))
        account.append(Exhibit("Probability of each level, by cluster", cells))
    if fit.k > 1 and not math.isnan(fit.entropy):
        caption = f"Mean probabilities by assigned cluster; relative entropy {fit.entropy:.3f}"
        account.append(Exhibit(caption, _probabilities(classification)))
    tails = " (Peel and McLachlan 2000)" if math.isfinite(mixture.freedom) else ""
    family = " The covariance models were those of Celeux and Govaert (1995)." * (mixture.width > 1)
    choice = f" It had the lowest {criterion.upper()} of {len(grid)} models." if won else ""
    methods = (
        f"A {kind}{tails} of {plural(fit.k, 'component')}{_model(mixture)}, was fitted{where} by "
        f"the EM algorithm (Dempster, Laird and Rubin 1977).{_replication(fit)}{choice}{family} "
        "Each row was assigned to its most probable component."
    )
    return Wording(
        title,
        account,
        methods,
        answer=(_answer(fit, criterion, len(grid) if won else 0),),
        alternatives=tuple(alternatives),
        references=tuple(work for work in _WORKS if work.split(",")[0] in methods),
        has_levels=bool(mixture.levels),
        unit_free=not components and (mixture.width < 2 or mixture.family.code(2)[1] != "I"),
    )


def _answer(fit: MixtureFit, criterion: str, rivals: int) -> str:
    count = "one cluster" if fit.k == 1 else f"{fit.k} clusters"
    opening = f"This model has {count}."
    if rivals:
        opening = f"The best of {rivals} models by {criterion.upper()} has {count}."
    if fit.k == 1 or math.isnan(fit.entropy):
        return opening
    apart = next(words for least, words in _SEPARATIONS if fit.entropy >= least)
    return (
        f"{opening} They {apart} (relative entropy {fit.entropy:.2f}), and the smallest holds "
        f"{fit.smallest:.1%} of the rows."
    )


def _probabilities(table: pd.DataFrame) -> pd.DataFrame:
    return table.map(lambda value: "" if math.isnan(value) else f"{value:.3f}")


def _classes(k: int) -> str:
    return f"{k} class{'' if k == 1 else 'es'}"


def _model(mixture: Mixture) -> str:
    parts = []
    if mixture.width:
        code = mixture.family.code(mixture.width)
        single = "one variance" if code[0] == "E" else "a variance for each component"
        parts.append(f"{_MEANINGS[code]} (mclust's {code})" if mixture.width > 1 else single)
    if math.isfinite(mixture.freedom):
        parts.append(f"t tails of {mixture.freedom:.3g} degrees of freedom")
    if mixture.levels:
        parts.append("category columns that are independent within each component")
    return f", with {', and '.join(parts)}"


def _replication(fit: MixtureFit) -> str:
    if fit.k == 1 or not fit.starts:
        return ""
    return f" {fit.replicated} of {plural(fit.starts, 'start')} reached this likelihood."


def _comparison(
    fit: MixtureFit, grid: Sequence[MixtureFit], criterion: str, width: int, won: bool
) -> list[Piece]:
    table, name = fit_table(grid, width), criterion.upper()
    cells = pd.DataFrame(
        {column: table[column].map(form.format, "ignore") for column, form in _FORMATS.items()}
    )
    left_out, own = table["problem"] != "", table["covariance"] == fit.covariance
    starred = left_out & table[criterion].notna()
    if starred.any():
        cells[criterion] = cells[criterion].fillna("") + starred.map({True: "*", False: " "})
    cells = cells.dropna(axis=1, how="all").fillna("").set_axis(table["k"])
    pieces: list[Piece] = []
    if not own.all():
        wide = table.assign(cell=cells[criterion].to_numpy()).pivot(
            index="covariance", columns="k", values="cell"
        )
        note = _STAR if starred.any() else ""
        caption = f"{name} of each model, by k; the lowest wins"
        pieces.append(Exhibit(caption, wide.loc[table["covariance"].unique()], note))
    if own.sum() > 1:
        model = f" with {fit.covariance} covariance" if width else ""
        note = _STAR if starred.any() and own.all() else ""
        pieces.append(
            Exhibit(f"Fit of each k{model}; the lowest {name} wins", cells[own.to_numpy()], note)
        )
    if won and fit.k == table["k"].max() > table["k"].min():
        pieces.append("The largest k tried wins, so a wider range may hold a better one.")
    for reason, fits in table[left_out].groupby("problem", sort=False):
        models = "; ".join(
            f"k = {', '.join(map(str, each['k']))}" + (f" with {kind} covariance" if width else "")
            for kind, each in fits.groupby("covariance", sort=False)
        )
        if fits["covariance"].nunique() > 2:
            models = plural(len(fits), "model")
        pieces.append(f"Left out of the choice, {models}: {reason}.")
    return pieces
