"""A result asks its assigner, and never asks which kind it is."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import pcakm
from pcakm.engine.assigner import Assigner
from pcakm.results.assembly import shared_fields


@dataclass
class MedianSplit(Assigner):
    """Two clusters, on either side of the first variable's median."""

    cut: float
    k = 2

    def distances(self, points):
        return np.square(points[0] - self.cut - np.array([[-1], [1]]))

    def refit(self, block, seed):
        return MedianSplit(np.median(block.columns[0]) + 0.01)

    def record(self):
        return {"type": "median split", "cut": self.cut}


def test_a_new_assigner_needs_no_other_change(iris):
    fit = pcakm.kmeans(iris, 2)
    fields = shared_fields(fit._fitted.table, fit._model.encoding.space, MedianSplit(5.81))
    toy, expected = replace(fit, **fields), 1 + (iris["Sepal.Length"] > 5.81)

    assert toy.predict(iris).tolist() == expected.tolist()
    assert toy.augment()["cluster"].tolist() == expected.tolist()
    profile = toy.profile()
    np.testing.assert_allclose(profile.means, iris.iloc[:, :4].groupby(expected).mean())
    np.testing.assert_array_equal(
        profile.crosstabs["Species"], pd.crosstab(expected, iris["Species"])
    )
    assert toy.stability(20).between(0.85, 1, "left").all()
