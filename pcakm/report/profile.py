"""A profile in words: the clusters' traits, tests and short form."""

from enum import Enum

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats
from pcakm.report.document import Exhibit, Piece
from pcakm.table.encoding import Encoding
from pcakm.table.intake import Intake

FEWEST_ROWS = 5  # the usual threshold of statistical offices for a published cell
MISSING = "(missing)"
_NOTABLE = 0.3  # standard deviations from the overall mean; Cohen calls 0.2 small
_TRAITS = 3
_ENOUGH = 0.95  # accuracy, beyond which a longer form is not worth showing


class Test(Enum):
    WELCH = "Welch's ANOVA"
    ANOVA = "ANOVA"
    KRUSKAL_WALLIS = "Kruskal-Wallis"
    CHI_SQUARED = "chi-squared"
    SIMULATED = "simulated chi-squared"
    FISHER = "Fisher's exact"
    WALD = "design-based Wald"
    RANK_WALD = "design-based Kruskal-Wallis"
    RAO_SCOTT = "Rao-Scott chi-squared"


def traits(encoding: Encoding, means: Floats, contrasts: Floats, overall: Floats) -> str:
    """One cluster's strongest variables. A category speaks by its most over-represented level."""
    count, owners, levels = len(encoding.numeric), encoding.owners, encoding.level_names
    strengths = np.nan_to_num(np.append(np.abs(contrasts[:count]), contrasts[count:]))
    phrases: dict[int, str] = {}
    for place in np.argsort(-strengths.round(9), kind="stable"):
        if strengths[place] < _NOTABLE or len(phrases) == _TRAITS:
            break
        if place < count:
            z = contrasts[place]
            phrase = f"{'high' if z > 0 else 'low'} {encoding.numeric[place]} ({z:+.1f})"
        else:
            name, level = levels[place - count]
            phrase = f"{name}: {level} ({means[place]:.0%} against {overall[place]:.0%})"
        phrases.setdefault(owners[place], phrase)
    return ", ".join(phrases.values()) or "near the average throughout"


def trait_key(encoding: Encoding) -> str:
    keys = [
        "a number's distance from the overall mean, in standard deviations"
        * bool(encoding.numeric),
        "a level's share of the cluster against its share of all rows" * bool(encoding.levels),
    ]
    return f"Brackets give {', and '.join(filter(None, keys))}."


def trait_lines(encoding: Encoding, sizes: pd.Series, phrases: pd.Series) -> list[Piece]:
    if len(sizes) == 1:
        return []
    lines = zip(sizes.index, sizes / sizes.sum(), phrases, strict=True)
    return [
        f"What sets each cluster apart. {trait_key(encoding)}",
        *(f"Cluster {name} ({percent(share)}): {phrase}." for name, share, phrase in lines),
    ]


def unplaced(intake: Intake) -> str:
    """How many rows the clusters do not cover."""
    reasons = (intake.incomplete, "for missing values"), (intake.outliers, "as gross outliers")
    counts = " and ".join(f"{count:,} {why}" for count, why in reasons if count)
    return f"Of the table's {intake.rows:,} rows, some have no cluster: {counts}." * bool(counts)


def overview(encoding: Encoding, sizes: pd.Series, phrases: pd.Series) -> Exhibit:
    size = "Rows" if sizes.dtype.kind == "i" else "Weight"
    cells = {size: sizes, "Share": (sizes / sizes.sum()).map(percent), "Traits": phrases}
    table = pd.DataFrame(cells).rename_axis(index="Cluster")
    return Exhibit("What sets each cluster apart", table, trait_key(encoding), ("Traits",))


def percent(share: float) -> str:
    """Whole percentages, which never round a few rows to none or to all."""
    if 0 < share < 0.005 or 0.995 <= share < 1 - 1e-9:
        return "<1%" if share < 0.5 else ">99%"
    return f"{share:.0%}"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def test_exhibit(tests: pd.DataFrame) -> Exhibit:
    cells = {
        "Test": tests["test"],
        "n": tests["n"],
        "Effect": tests["effect"].map("{:z.3f}".format),
        "p": tests["p"].map(p_value),
        "Adjusted p": tests["p_adjusted"].map(p_value),
    }
    note = (
        "The effect runs from 0 to 1. It is Cramér's V for a chi-squared or Fisher test, and "
        "otherwise eta squared: the share of the variance of the values, or of their ranks, that "
        "lies between clusters. The adjustment is Holm's. A test leaves out any cluster with fewer "
        f"than {FEWEST_ROWS} values, and takes no account of censoring or of repeated measures."
    )
    table = pd.DataFrame(cells).rename_axis(index=None)
    return Exhibit("Do the clusters differ on the other columns?", table, note, ("Test",))


def short_form_exhibit(form: pd.DataFrame, sizes: pd.Series) -> Exhibit:
    shown = form[~(form["accuracy"] >= _ENOUGH).cummax().shift(fill_value=False)]
    cells = {"Adding": shown["variable"].map(str), "Accuracy": shown["accuracy"].map(percent)}
    note = (
        "Accuracy is the share of rows that a linear discriminant rule on so many variables puts "
        "in their own cluster, in ten-fold cross-validation on at most about 5,000 rows. Always "
        f"guessing the largest cluster would score {percent(sizes.max() / sizes.sum())}."
    )
    table = pd.DataFrame(cells).rename_axis(index="Variables")
    return Exhibit("The few variables that best reproduce the clusters", table, note, ("Adding",))
