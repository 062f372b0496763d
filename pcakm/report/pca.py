"""The wording of a PCA: its summary, and the sections, captions and methods of its report."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pcakm.components.retention import DRAWS
from pcakm.report import methods
from pcakm.report.clusters import dominance
from pcakm.report.document import Exhibit, Piece, Summary, joined, plural
from pcakm.report.intake import describe_intake
from pcakm.table.encoding import Encoding
from pcakm.table.intake import Intake

_LEADING = 6  # components that fit across a page
_UNIT = "The weights of the variables in each component. Their squares add up to 1."
_RATIO = "For a category this is the correlation ratio, which has no sign."
_WORKS = {
    "Jolliffe 2002": "Jolliffe, I. T. (2002). Principal Component Analysis (2nd ed.). Springer.",
    "Greenacre 2017": "Greenacre, M. (2017). Correspondence Analysis in Practice (3rd ed.). "
    "Chapman and Hall/CRC.",
    "Horn 1965": "Horn, J. L. (1965). A rationale and test for the number of factors in factor "
    "analysis. Psychometrika, 30(2), 179-185.",
    "Kaiser 1960": "Kaiser, H. F. (1960). The application of electronic computers to factor "
    "analysis. Educational and Psychological Measurement, 20(1), 141-151.",
    "Kish 1965": "Kish, L. (1965). Survey Sampling. Wiley.",
}


@dataclass(frozen=True)
class Findings:
    """A PCA as plain tables. Those of variables and levels have a column per component."""

    intake: Intake
    encoding: Encoding
    scaled: bool
    rank: int  # the components that have any variance
    components: pd.DataFrame  # with a column "chance", if a parallel analysis was run
    kept: dict[float | str, int]  # by rule
    correlations: pd.DataFrame
    contributions: pd.DataFrame
    cos2: pd.DataFrame
    supplementary: pd.DataFrame
    extra_categories: tuple[object, ...]  # the supplementary variables that have levels
    levels: pd.DataFrame

    @property
    def title(self) -> str:
        if not self.encoding.levels:
            return "Principal components"
        mixed = "Factor analysis of mixed data (FAMD)"
        return mixed if self.encoding.numeric else "Multiple correspondence analysis (MCA)"

    @property
    def extra_numbers(self) -> pd.DataFrame:
        """The correlations of the supplementary numeric variables."""
        return self.supplementary[~self.supplementary.index.isin(self.extra_categories)]

    def axis(self, place: int) -> str:
        """A component's name, with its share of the variance."""
        return f"{self.components.index[place]} ({self.components['explained'].iloc[place]:.1%})"


def summary(found: Findings, loadings: pd.DataFrame) -> Summary:
    if found.encoding.levels:
        variables = [_correlations(found, _LEADING), _levels(found, _LEADING)]
    else:
        variables = [Exhibit("Loadings of the leading components", loadings.iloc[:, :_LEADING])]
    extra = [_supplementary(found, _LEADING)]
    extra += [] if found.encoding.levels else [_levels(found, _LEADING)]
    return Summary(
        found.title,
        [_data(found), _dominance(found), _components(found), *variables, *extra, _keeping(found)],
    )


def overview(found: Findings) -> list[Piece]:
    """What a report opens with."""
    return [_answer(found), _dominance(found), _keeping(found), _data(found)]


def tables(found: Findings, loadings: pd.DataFrame) -> list[Piece]:
    """A report's tables. They show every component that is worth keeping, up to 12."""
    wanted = found.kept.get("parallel", found.kept["kaiser"])
    count = min(max(wanted, _LEADING - 1), 2 * _LEADING, found.rank)
    return [
        _eigenvalues(found),
        "" if found.encoding.levels else Exhibit("Loadings", _shown(loadings, count), _UNIT),
        _correlations(found, count),
        Exhibit(
            "Contributions to the components",
            _shown(found.contributions, count, ".1%"),
            "A variable's share of a component's variance. Each column adds up to 100%.",
        ),
        Exhibit(
            "Quality of representation (cos²)",
            _shown(found.cos2, count),
            "A component's share of a variable's variance. Over all the components, each row "
            "adds up to 1.",
        ),
        _supplementary(found, count),
        _levels(found, count),
    ]


def captions(found: Findings, with_rows: bool) -> dict[str, str]:
    """The kinds of plot that the report shows, in order."""
    chance = " A component above the dashed line holds more than independent variables would."
    texts = {
        "scree": "Each component's share of the variance." + chance * ("parallel" in found.kept)
    }
    if found.rank > 1 and found.encoding.numeric:
        texts["correlations"] = (
            "The correlation circle. An arrow ends at a variable's correlations with the two "
            "components, so the nearer it comes to the circle, the better they represent it."
        )
    texts["contributions"] = "The variables that contribute most to the leading components."
    if found.rank > 1 and len(found.levels):
        texts["levels"] = (
            "The levels of the categories. Levels that lie together have similar rows."
        )
    if with_rows:
        texts["biplot"] = "The rows on the leading components, with the variables that form them."
    return texts


def paragraph(found: Findings) -> tuple[str, list[str]]:
    """The methods for a paper, and the works that they cite."""
    intake, encoding = found.intake, found.encoding
    if not encoding.levels:
        method = "principal component analysis (Jolliffe 2002)"
    elif encoding.numeric:
        method = "factor analysis of mixed data"
    else:
        method = "multiple correspondence analysis (Greenacre 2017)"
    sentences = [f"We performed a {method}.", methods.data(intake, encoding, found.scaled)]
    if len(found.supplementary):
        names = joined(found.supplementary.index.tolist())
        sentences.append(f"Supplementary variables ({names}) took no part in the analysis.")
    if "parallel" in found.kept:
        size = "" if intake.counts else ", of the effective sample size (Kish 1965)"
        sentences.append(
            "Parallel analysis (Horn 1965) compared each eigenvalue with its 95th percentile in "
            f"{DRAWS} simulated tables of independent variables{size}, and retained "
            f"{plural(found.kept['parallel'], 'component')}."
        )
    sentences.append(
        "The rule of above-average eigenvalues (Kaiser 1960) retained "
        f"{plural(found.kept['kaiser'], 'component')}."
    )
    text = " ".join([*sentences, methods.software()])
    return text, [work for key, work in _WORKS.items() if key in text] + methods.cited(text)


def _answer(found: Findings) -> str:
    shares = found.components["explained"]
    first = f"The first component holds {shares.iloc[0]:.1%} of the variance"
    if found.rank < 2:
        return f"{first}."
    return f"{first} and the second {shares.iloc[1]:.1%}, together {shares.iloc[:2].sum():.1%}."


def _data(found: Findings) -> str:
    return describe_intake(found.intake, found.encoding, found.scaled)


def _dominance(found: Findings) -> str:
    unscaled = not found.scaled and found.encoding.numeric
    return dominance(found.contributions @ found.components["explained"]) if unscaled else ""


def _keeping(found: Findings) -> str:
    kept = found.kept
    parallel = f", {kept['parallel']} by parallel analysis" if "parallel" in kept else ""
    return (
        f"Components to keep: {kept[0.8]} for 80% of the variance, {kept[0.9]} for 90%, "
        f"{kept['kaiser']} by Kaiser's rule{parallel}."
    )


def _components(found: Findings) -> Exhibit:
    notes = []
    if "chance" in found.components:
        notes.append("Chance is the eigenvalue that independent variables exceed one time in 20.")
    if not found.encoding.numeric:
        notes.append("MCA's shares are small by construction, since every level adds a dimension.")
    return Exhibit("Components", found.components, " ".join(notes))


def _eigenvalues(found: Findings) -> Exhibit:
    """The components as a paper prints them."""
    own = found.components
    table = own[["eigenvalue"]].join(own.filter(["chance"])).rename(columns=str.capitalize)
    table["Share of variance"] = own["explained"].map("{:.1%}".format)
    table["Cumulative"] = own["cumulative"].map("{:.1%}".format)
    return Exhibit("Eigenvalues", table.rename_axis("Component"), _components(found).note)


def _correlations(found: Findings, count: int) -> Exhibit:
    note = _RATIO if found.encoding.levels else ""
    return Exhibit("Correlations with the components", _shown(found.correlations, count), note)


def _supplementary(found: Findings, count: int) -> Piece:
    if not len(found.supplementary):
        return ""
    table, note = _shown(found.supplementary, count), _RATIO if found.extra_categories else ""
    return Exhibit("Supplementary variables: correlations with the components", table, note)


def _levels(found: Findings, count: int) -> Piece:
    if not len(found.levels):
        return ""
    table = found.levels.set_axis([f"{name}: {level}" for name, level in found.levels.index])
    what = "Mean scores" if found.encoding.numeric else "Coordinates"
    note = "Supplementary levels of fewer than five rows are never shown."
    return Exhibit(
        f"{what} of the levels", _shown(table, count), note * bool(found.extra_categories)
    )


def _shown(table: pd.DataFrame, count: int, spec: str = "z.3f") -> pd.DataFrame:
    return table.iloc[:, :count].map(lambda value: "" if np.isnan(value) else format(value, spec))
