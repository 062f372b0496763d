import numpy as np
import pytest

from pcakm.r.kernels.random import distinct_rows, draw_sample, seeded_stream
from r_reference.bridge import run


def samples(seed, population, size, times=1):
    stream, drawn = seeded_stream(seed), np.empty((times, size), np.int64)
    for sample in drawn:
        draw_sample(stream, population, sample)
    return (drawn.ravel() + 1).tolist()


def test_known_samples():
    assert samples(42, 150, 3) == [49, 65, 74]
    assert samples(123, 10, 10) == [3, 10, 2, 8, 6, 9, 1, 7, 5, 4]


@pytest.mark.r
@pytest.mark.parametrize("seed", [0, -7, 2**31 - 1, 1 - 2**31])
@pytest.mark.parametrize(
    ("population", "size"),
    [(1, 1), (2, 2), (700, 700), (2**15 + 1, 9), (2**16, 9), (2**16 + 1, 9), (2**31 - 1, 9)],
)
def test_successive_samples_match_r(seed, population, size):
    code = "set.seed(seed); c(replicate(3, sample.int(n, size)))"
    expected = run(code, seed=seed, n=population, size=size)
    assert samples(seed, population, size, times=3) == expected.tolist()


@pytest.mark.r
@pytest.mark.parametrize("population", [10**7, 10**7 + 1])
def test_repeats_are_handled_as_in_r_either_side_of_ten_million(population):
    expected = run("set.seed(1); sample.int(n, 12000)", n=population)
    assert samples(1, population, 12000) == expected.tolist()


def test_distinct_rows_are_the_first_of_each_kind():
    table = np.random.default_rng(0).integers(-3, 4, (2000, 4)).astype(float)
    _, firsts = np.unique(table, axis=0, return_index=True)
    assert distinct_rows(table.T.copy()).tolist() == sorted(firsts)


def test_rows_are_compared_exactly_but_zero_has_no_sign():
    assert distinct_rows(np.array([[0.0, -0.0, 0.3, 0.1 + 0.2]])).tolist() == [0, 2, 3]
