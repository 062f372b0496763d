import json
from pathlib import Path

import pytest

import pcakm

SAVED = Path(__file__).parents[1] / "fixtures" / "format-1"


@pytest.mark.parametrize("kind", ["search", "kmeans", "r-kmeans", "mixture"])
def test_a_file_of_format_1_opens_whole(kind, penguins):
    model = pcakm.load(SAVED / f"{kind}.json")
    assert model.kind == kind
    assert model.predict(penguins).value_counts().to_dict() == model.sizes.to_dict()
    assert "Cluster means" in model.summary()
    assert model.glance()["rows"].item() == 342


def test_the_file_holds_no_rows(iris, tmp_path):
    table = iris.assign(name=[f"person {number}" for number in range(150)])
    table.iloc[0, 0] = 5.123456789
    for fit in pcakm.search(table), pcakm.kmeans(table, 3, init=table[:3]), pcakm.gmm(table, 2):
        fit.save(tmp_path / "model.json")
        text = (tmp_path / "model.json").read_text()
        assert not any(cell in text for cell in ("person", "setosa", "5.123456789"))


def test_reformatting_is_not_damage(tmp_path):
    path = tmp_path / "model.json"
    path.write_text(json.dumps(json.loads((SAVED / "search.json").read_text()), indent=4))
    assert pcakm.load(path).summary() == pcakm.load(SAVED / "search.json").summary()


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
    (tmp_path / "model.json").write_text(damage((SAVED / "search.json").read_text()))
    with pytest.raises(pcakm.InputError, match=r"model\.json is damaged"):
        pcakm.load(tmp_path / "model.json")


def test_a_newer_file(tmp_path):
    text = (SAVED / "kmeans.json").read_text().replace('"version": 1', '"version": 2')
    (tmp_path / "model.json").write_text(text)
    with pytest.raises(pcakm.InputError, match="Upgrade pcakm"):
        pcakm.load(tmp_path / "model.json")
