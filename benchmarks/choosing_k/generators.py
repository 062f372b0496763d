"""Seeded tables with a known number of groups. Each family draws its own size and shape."""

import numpy as np
from scipy import stats

WIDTHS = [2, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50]
CLEAR = (6, 10)  # distance between the two closest groups, in their standard deviations
OVERLAPPING = (3.5, 5)


def log_uniform(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def rotation(rng, width):
    return np.linalg.qr(rng.normal(size=(width, width)))[0]


def elongation(rng, width):
    """A map that turns a ball into an ellipsoid with axes up to five to one."""
    lengths = log_uniform(rng, 1, 5, width)
    return lengths[:, None] * rotation(rng, width)


def groups(
    rng,
    apart=CLEAR,
    widths=WIDTHS,
    size_ratio=1,
    spread_ratio=1,
    elongated=False,
    draw=np.random.Generator.standard_normal,
):
    """Two to eight groups with random centres, of which the closest two are `apart`."""
    k, width = int(rng.integers(2, 9)), int(rng.choice(widths))
    shares = log_uniform(rng, 1, size_ratio, k)
    rows = log_uniform(rng, max(60, 25 * k), 5000)
    sizes = np.maximum(12, np.round(rows * shares / shares.sum())).astype(int)
    shapes = [
        spread * (elongation(rng, width) if elongated else np.eye(width))
        for spread in log_uniform(rng, 1, spread_ratio, k)
    ]

    def separation(centres, a, b):
        step = centres[a] - centres[b]
        spreads = [np.linalg.norm(shapes[c] @ step) for c in (a, b)]
        return step @ step / np.mean(spreads)

    def closest(centres):
        return min(separation(centres, a, b) for a in range(k) for b in range(a))

    centres = max(rng.uniform(-1, 1, (3, k, width)), key=closest)
    centres *= rng.uniform(*apart) / closest(centres)
    parts = [centres[c] + draw(rng, (sizes[c], width)) @ shapes[c] for c in range(k)]
    return rng.permutation(np.vstack(parts)), k


def student(rng, shape):
    """Multivariate t with 3 to 5 degrees of freedom and unit variance."""
    freedom = rng.integers(3, 6)
    return rng.normal(size=shape) * np.sqrt((freedom - 2) / rng.chisquare(freedom, (shape[0], 1)))


def skewed(rng, shape):
    return (rng.gamma(2, size=shape) - 2) / np.sqrt(2)


def with_noise_columns(rng):
    table, k = groups(rng, widths=[2, 3, 4, 5, 6, 8, 10, 15, 20])
    extra = rng.integers(1, int(1.5 * table.shape[1]) + 1)
    return np.hstack([table, rng.normal(size=(len(table), extra))]), k


def with_outliers(rng, table):
    """Replace up to 1% of the rows, and at most ten, by rows 4 to 8 times as far out."""
    count = rng.integers(1, min(10, max(1, len(table) // 100)) + 1)
    offsets = rng.normal(size=(count, table.shape[1])) * rng.uniform(4, 8, (count, 1))
    table[:count] = table.mean(axis=0) + table.std(axis=0) * offsets
    return table


def groups_with_outliers(rng):
    table, k = groups(rng)
    return with_outliers(rng, table), k


def likert(rng, table):
    """Round to answers on a scale of five or seven points."""
    half = rng.choice([2, 3])
    standard = (table - table.mean(axis=0)) / table.std(axis=0)
    return np.clip(np.round(standard * half * 0.55), -half, half) + half + 1


def likert_segments(rng):
    table, k = groups(rng, apart=(5, 8), widths=[5, 6, 8, 10, 15, 20, 30])
    return likert(rng, table), k


def cloud(draw):
    """A family of single clouds, from a function of the generator and the table's shape."""

    def family(rng):
        return draw(rng, (int(log_uniform(rng, 60, 5000)), int(rng.choice(WIDTHS)))), 1

    return family


def correlated(rng, shape):
    """Gaussian columns that share one to three factors."""
    factors = rng.integers(1, 4)
    common = rng.normal(size=(shape[0], factors)) @ rng.normal(size=(factors, shape[1]))
    table = common + rng.uniform(0.3, 1) * rng.normal(size=shape)
    return table / table.std(axis=0)


def counts(rng, shape):
    """Poisson counts whose rates rise and fall together."""
    return rng.poisson(np.exp(rng.uniform(-0.5, 2.5, shape[1]) + 0.5 * correlated(rng, shape)))


def gamma(rng, shape):
    """Correlated columns with skewness from 0.6 to 2, to either side, about any origin."""
    values = stats.gamma.ppf(stats.norm.cdf(correlated(rng, shape)), log_uniform(rng, 1, 10))
    return rng.choice([-1, 1, 1]) * values + rng.choice([-5, 0, 50])


def agreeable(rng, shape):
    """Ratings from 1 to 5 that crowd towards the top."""
    return np.clip(np.round(correlated(rng, shape) + rng.uniform(3.3, 4.3, shape[1])), 1, 5)


FAMILIES = {
    "clear": groups,
    "overlapping": lambda rng: groups(rng, apart=OVERLAPPING),
    "uneven sizes": lambda rng: groups(rng, apart=(5, 9), size_ratio=15),
    "uneven spreads": lambda rng: groups(rng, apart=(5, 9), size_ratio=3, spread_ratio=4),
    "elongated": lambda rng: groups(rng, apart=(5, 9), size_ratio=3, elongated=True),
    "heavy tails": lambda rng: groups(rng, apart=(5, 9), size_ratio=3, draw=student),
    "skewed groups": lambda rng: groups(rng, apart=(5, 9), size_ratio=3, draw=skewed),
    "noise columns": with_noise_columns,
    "outliers": groups_with_outliers,
    "Likert segments": likert_segments,
}
CLOUDS = {
    "Gaussian cloud": cloud(lambda rng, shape: rng.normal(size=shape)),
    "correlated cloud": cloud(correlated),
    "uniform cloud": cloud(lambda rng, shape: rng.uniform(size=shape)),
    "lognormal cloud": cloud(lambda rng, shape: np.exp(correlated(rng, shape))),
    "exponential cloud": cloud(lambda rng, shape: rng.exponential(size=shape)),
    "heavy-tailed cloud": cloud(student),
    "cloud with outliers": cloud(lambda rng, shape: with_outliers(rng, correlated(rng, shape))),
    "Likert cloud": cloud(lambda rng, shape: likert(rng, correlated(rng, shape))),
    "count cloud": cloud(counts),
    "gamma cloud": cloud(gamma),
    "top-heavy Likert cloud": cloud(agreeable),
    "Laplace cloud": cloud(lambda rng, shape: rng.laplace(size=shape)),
}
