"""The report's paragraph on methods, which can be pasted into a paper, and the works it cites."""

from collections.abc import Iterable

from pcakm import __version__
from pcakm.report.document import joined, plural
from pcakm.report.profile import Test
from pcakm.table.encoding import Encoding
from pcakm.table.intake import Intake

OBSERVED = "The clusters were described by observed values only."
T_MIXTURES = (
    "Peel, D., & McLachlan, G. J. (2000). Robust mixture modelling using the t distribution. "
    "Statistics and Computing, 10(4), 339-348."
)
_TESTS = {
    Test.WELCH: "Welch's analysis of variance (Welch 1951)",
    Test.ANOVA: "analysis of variance",
    Test.KRUSKAL_WALLIS: "the Kruskal-Wallis test (Kruskal and Wallis 1952)",
    Test.CHI_SQUARED: "Pearson's chi-squared test",
    Test.SIMULATED: "a Monte Carlo chi-squared test where counts were small",
    Test.FISHER: "Fisher's exact test",
    Test.WALD: "a design-based Wald test",
    Test.RANK_WALD: "a design-based Kruskal-Wallis test (Lumley and Scott 2013)",
    Test.RAO_SCOTT: "the Rao-Scott chi-squared test (Rao and Scott 1984)",
}
_WORKS = {
    "Hennig 2007": "Hennig, C. (2007). Cluster-wise assessment of cluster stability. "
    "Computational Statistics and Data Analysis, 52(1), 258-271.",
    "Holm 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics, 6(2), 65-70.",
    "Josse and Husson 2012": "Josse, J., & Husson, F. (2012). Handling missing values in "
    "exploratory multivariate data analysis methods. Journal de la Société Française de "
    "Statistique, 153(2), 79-99.",
    "Kruskal and Wallis 1952": "Kruskal, W. H., & Wallis, W. A. (1952). Use of ranks in "
    "one-criterion variance analysis. Journal of the American Statistical Association, 47(260), "
    "583-621.",
    "Lumley and Scott 2013": "Lumley, T., & Scott, A. J. (2013). Two-sample rank tests under "
    "complex sampling. Biometrika, 100(4), 831-842.",
    "Pagès 2004": "Pagès, J. (2004). Analyse factorielle de données mixtes. Revue de Statistique "
    "Appliquée, 52(4), 93-111.",
    "Rao and Scott 1984": "Rao, J. N. K., & Scott, A. J. (1984). On chi-squared tests for "
    "multiway contingency tables with cell proportions estimated from survey data. Annals of "
    "Statistics, 12(1), 46-60.",
    "Welch 1951": "Welch, B. L. (1951). On the comparison of several mean values: an alternative "
    "approach. Biometrika, 38(3/4), 330-336.",
}


def cited(paragraph: str) -> list[str]:
    """The works in this file that the paragraph cites."""
    return [work for key, work in _WORKS.items() if key in paragraph]


def data(intake: Intake, encoding: Encoding, scaled: bool) -> str:
    """The rows and variables, and what was done to them before the fit."""
    kinds = [
        f"{plural(len(names), kind + ' variable')} ({joined(names)})"
        for kind, names in (("numeric", encoding.numeric), ("categorical", list(encoding.levels)))
        if names
    ]
    gaps = "having under half of their values" if encoding.answered < 1 else "missing values"
    excluded = [
        f"{count:,} {why}"
        for count, why in (
            (intake.incomplete, f"for {gaps}"),
            (intake.outliers, "for a grossly outlying value"),
            (intake.rows - intake.left_out - intake.used, "for a weight of zero"),
        )
        if count
    ]
    scaling = "scaled to unit variance" if scaled else "not scaled"
    logged = f" Logarithms were taken of {joined(list(encoding.transforms))}."
    coding = "factor analysis of mixed data (Pagès 2004)"
    coding = coding if encoding.numeric else "multiple correspondence analysis"
    weights = "frequency counts" if intake.counts else "sampling weights"
    return (
        f"The analysis used {plural(intake.used, 'row')} and {' and '.join(kinds)}."
        + f" Of {plural(intake.rows, 'row')}, we excluded {joined(excluded)}." * bool(excluded)
        + f" Rows were weighted by {weights}." * (intake.weights is not None)
        + logged * bool(encoding.transforms)
        + f" Numeric variables were {scaling}." * bool(encoding.numeric)
        + f" Categories were coded as in {coding}." * bool(encoding.levels and encoding.imputer)
        + _gaps(intake, encoding)
    )


def stability(resamples: int, sampled: int | None) -> str:
    """`sampled` is the size of the sample that stood for a longer table."""
    rows = f" of a random sample of about {sampled:,} rows" if sampled else ""
    return (
        "Each cluster's stability was measured by its mean Jaccard similarity with its best match "
        f"in {resamples} bootstrap refits{rows} (Hennig 2007)."
    )


def comparisons(tests: Iterable[str], weighted: bool) -> str:
    used = [_TESTS[test] for test in Test if test.value in set(tests)]
    if not used:
        return ""
    design = " The design had weights, but no strata or sampling clusters." * weighted
    return (
        "The clusters were compared on the variables that did not form them by "
        f"{joined(used, 'or')}, with p-values adjusted for the number of tests (Holm 1979)."
        + design
    )


def software() -> str:
    return f"The analysis was run in Python with pcakm {__version__}."


def _gaps(intake: Intake, encoding: Encoding) -> str:
    if not intake.gaps:
        return ""
    share = intake.gaps / (intake.used * len(encoding.variables))
    gaps = f"{plural(intake.gaps, 'missing value')} ({100 * share:.2g}%)"
    if not encoding.imputer:
        return f" With {gaps}, each row entered the likelihood by its observed values."
    pca = "regularised iterative PCA (Josse and Husson 2012)"
    how = pca if encoding.imputer.loadings.size else "the variable's mean"
    return f" For the fit, we imputed {gaps} by {how}."
