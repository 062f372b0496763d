"""Gathers what a clustering's HTML report shows. It is imported only when one is written."""

from dataclasses import replace
from typing import Any

import pandas as pd

from pcakm.choose.stability import RESAMPLE_ROWS
from pcakm.report import clusters, methods, profile
from pcakm.report.intake import describe_intake
from pcakm.report.page import Illustration, numbered, report_page

_RESAMPLES, _FEWER_RESAMPLES = 100, 20  # they give a mean Jaccard index to about 0.015 and 0.03
_QUICK_WORK = 500_000  # rows times columns times clusters; 100 such refits take a few seconds


def html_report(result: Any) -> str:
    """The page of a `Clustering`, which imports this module and so is known by its members."""
    wording, encoding, own = result._wording(), result._model.encoding, result.profile()
    intake, scaled = result._intake, result.settings["scale"]
    compared = result._fitted is not None and result.k > 1
    work = intake.used * encoding.width * result.k
    resamples = _RESAMPLES if work <= _QUICK_WORK else _FEWER_RESAMPLES
    tests = own.tests if compared else pd.DataFrame({"test": []})
    drawn = result._drawings()

    answer = wording.answer or [clusters.answer(result.k, result.explained)]
    overview = profile.overview(encoding, own.sizes, own.traits) if result.k > 1 else ""
    sections: dict[str, list[Any]] = {
        "Answer": [*answer, profile.unplaced(intake), *result._warnings(wording), overview],
        "Stability": clusters.stability(result.stability(resamples), resamples) if compared else [],
        "Alternatives": result._report_alternatives(),
        "Profiles": numbered(
            own._table().exhibit(own._adjusted),
            profile.test_exhibit(tests) if len(tests) else "",
            profile.short_form_exhibit(own.short_form, own.sizes)
            if compared and len(own.short_form) > 1
            else "",
        ),
        "Figures": [
            Illustration(text, drawn[kind]) for kind, text in result._report_plots().items()
        ],
        "Details of the fit": [
            # The outliers go unnamed, since a row's label may be a person's name.
            describe_intake(replace(intake, outlying=()), encoding, scaled),
            *wording.account,
            result._size_exhibit(),
        ],
    }
    sampled = RESAMPLE_ROWS if intake.used > RESAMPLE_ROWS else None
    sentences = [
        methods.data(intake, encoding, scaled),
        wording.methods,
        methods.stability(resamples, sampled) if compared else "",
        methods.OBSERVED if intake.gaps else "",
        methods.comparisons(tests["test"], not intake.counts),
        methods.software(),
    ]
    paragraph = " ".join(filter(None, sentences))
    works = [*wording.references, *methods.cited(paragraph)]
    return report_page(wording.title, sections, paragraph, works, result.settings)
