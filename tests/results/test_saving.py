import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pcakm

SAVED = Path(__file__).parents[1] / "fixtures" / "format-1"


# What the release that wrote these files answered, on `gappy` penguins. A dot is no label.
ANSWERS = json.loads((SAVED.parent / "format-1-answers.json").read_text())


@pytest.fixture
def gappy(penguins):
    penguins.loc[::11, "bill_depth_mm"] = np.nan
    penguins.loc[5, ["bill_depth_mm", "flipper_length_mm", "body_mass_g"]] = np.nan
    return penguins


def resaved(model, folder):
    model.save(folder / "again.json")
    return pcakm.load(folder / "again.json")


@pytest.mark.parametrize("name", ANSWERS)
def test_a_file_of_format_1_opens_whole_and_saves_again(name, gappy, tmp_path):
    opened, answers = pcakm.load(SAVED / f"{name}.json"), ANSWERS[name]
    for model in opened, resaved(opened, tmp_path):
        numbers = {label: str(number) for number, label in enumerate(model.sizes.index, 1)}
        labels = "".join(numbers.get(label, ".") for label in model.predict(gappy).tolist())
        assert labels == answers["labels"]
        assert model.sizes.to_dict() == dict(zip(answers["names"], answers["sizes"], strict=True))
        np.testing.assert_allclose(model.centers, answers["centers"], rtol=1e-12)
        glance = pd.DataFrame([answers["glance"]])
        pd.testing.assert_frame_equal(model.glance()[glance.columns], glance, rtol=1e-12)
        assert model.summary() == opened.summary()


def test_the_file_holds_no_rows(iris, tmp_path):
    table = iris.assign(name=[f"person {number}" for number in range(150)])
    table.iloc[0, 0] = 5.123456789
    for fit in pcakm.search(table), pcakm.kmeans(table, 3, init=table[:3]), pcakm.gmm(table, 2):
        fit.save(tmp_path / "model.json")
        text = (tmp_path / "model.json").read_text()
        assert not any(cell in text for cell in ("person", "setosa", "5.123456789"))


@pytest.mark.parametrize("name", ANSWERS)
def test_reformatting_is_not_damage(name, tmp_path):
    old, path = SAVED / f"{name}.json", tmp_path / "model.json"
    model = pcakm.load(old)
    model.save(path)
    whole = json.loads(
        path.read_text(), parse_float=lambda x: float(x) if x[-2:] != ".0" else int(x[:-2])
    )
    for document in json.loads(old.read_text()), whole:
        path.write_text(json.dumps(document, indent=4, sort_keys=True))
        assert pcakm.load(path).summary() == model.summary()


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:500],
        lambda text: "",
        lambda text: "[]",
        lambda text: '{"a": 1}',
        lambda text: text.replace("5", "6"),
        lambda text: text.replace('"kind": "search"', '"kind": "mixture"'),
    ],
)
def test_a_damaged_file(damage, tmp_path):
    old, path = SAVED / "search.json", tmp_path / "model.json"
    pcakm.load(old).save(path)
    for text in old.read_text(), path.read_text():
        path.write_text(damage(text))
        with pytest.raises(pcakm.InputError, match=r"model\.json is damaged"):
            pcakm.load(path)


def test_a_newer_file(tmp_path):
    text = (SAVED / "kmeans.json").read_text().replace('"version": 1', '"version": 3')
    (tmp_path / "model.json").write_text(text)
    with pytest.raises(pcakm.InputError, match="Upgrade pcakm"):
        pcakm.load(tmp_path / "model.json")
