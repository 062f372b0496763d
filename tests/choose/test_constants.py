"""Tables with a known k that the rule gets wrong if one of its constants is changed much."""

import zlib

import numpy as np
import pytest

import pcakm
from benchmarks.choosing_k.generators import CLOUDS, FAMILIES


def touching(rng, rows, columns, apart):
    second = rng.random((rows, 1)) < 0.5
    return rng.normal(size=(rows, columns)) + second * apart / np.sqrt(columns), 2


MAKERS = FAMILIES | CLOUDS
MAKERS |= {
    "tiny cloud": lambda rng: (rng.normal(size=(15, 8)), 1),
    "small cloud": lambda rng: (rng.normal(size=(45, 8)), 1),
    "flat cloud": lambda rng: (rng.random((400, 2)) @ [[5, 5], [1, -1]], 1),
    "yes/no cloud": lambda rng: (np.c_[rng.random((500, 3)) < 0.2, rng.normal(size=(500, 2))], 1),
    "touching": lambda rng: touching(rng, 600, 8, 3.5),
    "touching in a plane": lambda rng: touching(rng, 80, 2, 4),
}


def counted(case):
    family, _ = case.rsplit(" ", 1)
    table, k = MAKERS[family](np.random.default_rng(zlib.crc32(case.encode())))
    return pcakm.search(table).k, k


# Each case, and the constants that it guards.
CASES = {
    "overlapping 7": "APART, COMPONENTS, NUMERIC",
    "uneven sizes 12": "COMPONENTS, NUMERIC",
    "heavy tails 14": "TRUSTED_ROWS, PENALTY",
    "elongated 21": "TRUSTED_ROWS",
    "touching 10": "DIP, WINDOW",
    "touching in a plane 11": "PROPORTIONAL",
    "touching in a plane 12": "WEAK_PRICE, PENALTY, BALANCE, FREEDOM",
    "yes/no cloud 5": "DIP",
    "yes/no cloud 12": "APART",
    "flat cloud 12": "DOUBT",
    "small cloud 11": "WEAK_PRICE, FREEDOM",
    "tiny cloud 10": "CLEAR_PRICE, ROWS_PER_COMPONENT",
}


@pytest.mark.parametrize("case", CASES)
def test_the_known_number_of_groups(case):
    found, known = counted(case)
    assert found == known


def test_skewed_clouds_seldom_make_groups():
    """KEPT."""
    tables = [-np.random.default_rng(seed).gamma(2, size=(1000, 3)) for seed in range(12)]
    assert [pcakm.search(table, k_max=2).k for table in tables].count(1) >= 11


def test_groups_that_overlap_and_differ_in_spread_are_mostly_found():
    """KEPT and DOUBT, which must leave room for them."""
    found = []
    for rng in map(np.random.default_rng, range(12)):
        table = np.r_[rng.normal(size=(40, 3)), 2.5 * rng.normal(size=(40, 3)) - 2]
        found.append(pcakm.search(table, k_max=2).k)
    assert found.count(2) >= 11


def test_two_flat_groups_with_a_valley_are_not_cut_in_four():
    """NEARLY."""
    squares = np.random.default_rng(0).uniform(-0.5, 0.5, (800, 2)) @ [[1, 1], [1, -1]]
    assert pcakm.search(squares + [2, 0] * (np.arange(800) % 2)[:, None]).k == 2


def test_a_short_range_does_not_change_the_count():
    """_USUAL_K."""
    table, k = MAKERS["overlapping"](np.random.default_rng(zlib.crc32(b"overlapping 7")))
    assert f"points to {k} groups." in " ".join(pcakm.search(table, k_max=2).summary().split())


def test_a_few_rows_far_apart_are_clear_groups():
    """CLEAR_PRICE and ROWS_PER_COMPONENT."""
    found = pcakm.search(touching(np.random.default_rng(0), 24, 4, 9)[0], method="mixture")
    assert (found.k, found.support, found.space) == (2, "clear", "SO")


def test_the_rounding_of_a_total_is_no_component():
    """FAINT."""
    table = touching(np.random.default_rng(0), 300, 2, 8)[0]
    total = np.round(table.sum(axis=1), 1)
    assert pcakm.search(np.c_[table, total], method="mixture").space == "PC1:2"


def test_forty_groups_are_found_in_a_range_that_allows_them():
    """_MANY_K."""
    lattice = 12.0 * np.array([(across, up) for across in range(8) for up in range(5)])
    table = np.repeat(lattice, 25, axis=0) + np.random.default_rng(0).normal(size=(1000, 2))
    assert pcakm.search(table, k_max=45).k == 40
