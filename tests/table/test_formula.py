import numpy as np
import pandas as pd
import pytest

import pcakm
from pcakm.engine.sample import every_row
from pcakm.table.reading import read_table
from pcakm.table.selection import Selection

TABLE = pd.DataFrame({"a": [1.0, 2, 4], "b c": [2.0, 3, 7], "d.e": [0.0, 1, 5], "t": list("xyz")})


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("~ a + np.log(`b c`)", {"a": TABLE["a"], "np.log(`b c`)": np.log(TABLE["b c"])}),
        ("~ Q('b c') + d.e", {"b c": TABLE["b c"], "d.e": TABLE["d.e"]}),
        ("sqrt(d.e) + a:d.e", {"sqrt(d.e)": np.sqrt(TABLE["d.e"]), "a:d.e": [0.0, 2, 20]}),
        ("~ I(-a ** 2 / 2)", {"I(-a ** 2 / 2)": [-0.5, -2, -8]}),
        ("~ a + 100:d.e", {"a": TABLE["a"], "100:d.e": [0.0, 100, 500]}),
        ("~ 0.5:a:d.e", {"0.5:a:d.e": [0.0, 1, 10]}),
        ("~ . - Q('a') - t", {"b c": TABLE["b c"], "d.e": TABLE["d.e"]}),
        ("~ . - a", {"b c": TABLE["b c"], "d.e": TABLE["d.e"]}),
    ],
)
def test_terms(formula, expected):
    table = read_table(TABLE, Selection(formula))
    values = pd.DataFrame(every_row(table).columns.T, columns=table.encoding.variables)
    pd.testing.assert_frame_equal(values, pd.DataFrame(expected))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("a ~ d.e", "one side"),
        ("~ a +* (", "cannot be read"),
        ("~ . - nope", "no column 'nope'"),
        ("~ a + nope", "no column 'nope'"),
        ("~ a + t", "'t' holds text"),
        ("~ np.log(d.e)", r"-inf where 'd.e' has 0.0 at row 0"),
        ("~ center(a)", "scale=True"),
        ("~ I(a - np.mean(a))", r"cannot use 'np.mean\(a\)'"),
        ("~ open('file')", "cannot use"),
    ],
)
def test_refusals(formula, message):
    with pytest.raises(pcakm.InputError, match=message):
        read_table(TABLE, Selection(formula))


@pytest.mark.parametrize("name", ["1", 1, "0", "µg", "ﬁt", "class", "2nd", "a:b", "_0_"])
def test_any_name_can_be_used(name):
    table = pd.DataFrame({name: [1.0, 4, 9], "x": [2.0, 3, 7]})
    spelt = name if name in ("µg", "ﬁt", "class", "2nd", "_0_") else f"`{name}`"
    assert pcakm.scale(table, columns="~ .").shape == (3, 2)
    fit = pcakm.kmeans(table, 1, columns=f"~ {spelt} + sqrt({spelt})")
    assert fit.centers.columns.map(str).tolist() == [str(name), f"sqrt({spelt})"]
    np.testing.assert_allclose(fit.centers.iloc[0], [14 / 3, 2])


def test_a_formula_follows_the_model_to_new_rows(penguins, tmp_path):
    fit = pcakm.kmeans(penguins, 3, columns="~ bill_length_mm + np.log(body_mass_g)", scale=True)
    fit.save(tmp_path / "model.json")
    assert pcakm.load(tmp_path / "model.json").predict(penguins).equals(fit.labels)
    grams = penguins.groupby(fit.labels)["body_mass_g"].mean()
    np.testing.assert_allclose(fit.profile().means["body_mass_g"], grams)
