"""A genetic algorithm over the local optima of k-means, after Fränti (2000).

A trial gathers k or more centres, merges them down to k by Ward's criterion, and descends by
Hartigan's method. It gathers them in one of four ways: afresh by k-means++; by crossover, as all
the centres of two parents; by shaking one parent's means with random weights on the rows; or by a
random swap (Fränti 2018) of one of a parent's centres for new ones.
"""

import numpy as np

from pcakm.engine.arrays import Floats, Ints, Labels
from pcakm.engine.jit import kernel, routine
from pcakm.engine.kernels.draws import uniform
from pcakm.k_means.kernels.hartigan import sweep
from pcakm.k_means.kernels.lloyd import lloyd_step, restart
from pcakm.k_means.kernels.seeding import k_means_plus_plus

# Cumulative shares of the trials; the rest swap. Each way finds optima that the others miss.
_AFRESH, _CROSSOVER, _SHAKE = 0.1, 0.45, 0.75
_SHAKE_POWER = 12  # uniform draws to this power leave about a seventh of the rows in effect
_MAX_SWEEPS = 60  # only a plateau takes more, and the refinement on the rows crosses that
# A descent is given up unless ten more sweeps like its last would bring it within 10% of the best.
_OUTLOOK, _REACH = 10, 1.1
_SURELY = 1 - 1e-9  # rounding must not steer the search, or a change of units would
_SAME_NICHE = 0.02  # two optima are alike if trading their centres costs under this share


@kernel
def evolve(
    columns: Floats,
    weights: Floats,
    population: Floats,
    costs: Floats,
    founders: int,
    first: int,
    last: int,
    tolerance: float,
    state: Ints,
) -> int:
    """Run trials `first` to `last` on a population of centre sets, sorted by cost, in place.

    A free place has an infinite cost. The first `founders` trials start afresh, and trial -1 starts
    from the first place as it is. A descent stops at a relative gain of `tolerance`. Returns the
    last trial that beat the best, or -1.
    """
    size, k, width = population.shape
    pool, masses = np.empty((2 * k + 1, width)), np.empty(2 * k + 1)
    labels, shaken = np.empty(len(weights), np.int16), np.empty(len(weights))
    improved = -1
    for trial in range(first, last):
        living = 0
        while living < size and costs[living] < np.inf:
            living += 1
        kind, mother = uniform(state), int(uniform(state) ** 2 * living)  # the fitter, more often
        _copy(population[mother], pool)
        given = wanted = k
        if trial < 0:
            pass
        elif trial < founders or kind < _AFRESH:
            given, wanted = 0, k + max(0, int((2 * uniform(state) - 1) * (k + 1)))
        elif kind < _CROSSOVER and living > 1:
            father = (mother + 1 + int(uniform(state) * (living - 1))) % living
            _copy(population[father], pool[k:])
            given = wanted = 2 * k
        elif kind < _SHAKE:
            for i in range(len(weights)):
                shaken[i] = weights[i] * uniform(state) ** _SHAKE_POWER
            restart(labels, masses)
            lloyd_step(columns, shaken, labels, pool[:k], masses, shaken[:0])
        else:
            _copy(pool[k - 1 : k], pool[int(uniform(state) * k) :])
            given, wanted = k - 1, k + int(uniform(state) * 3)
        if wanted > given:
            k_means_plus_plus(columns, weights, pool[:wanted], given, state)
        restart(labels, masses)
        lloyd_step(columns, weights, labels, pool[:wanted], masses, shaken[:0])
        child = pool[:k]
        if wanted > k:
            _merge_down(pool[:wanted], masses, labels, k)
        cost, useful = np.inf, min(costs[-1], _REACH * costs[0])
        for _ in range(_MAX_SWEEPS):
            cost, gain = sweep(columns, weights, labels, child, masses)
            if gain <= tolerance * cost or cost - _OUTLOOK * gain > useful:
                break
        if cost < costs[0] * (_SURELY - 5 * tolerance):  # by more than a descent leaves undone
            improved = trial
        _admit(child, masses, cost, population, costs)
    return improved


@routine
def _copy(centres: Floats, out: Floats) -> None:
    # Slice assignment would take seconds longer to compile.
    for c in range(len(centres)):
        for d in range(centres.shape[1]):
            out[c, d] = centres[c, d]


@routine
def _apart(first: Floats, a: int, second: Floats, b: int) -> float:
    total = 0.0
    for d in range(first.shape[1]):
        total += (first[a, d] - second[b, d]) ** 2
    return total


@kernel
def _merge_down(centres: Floats, masses: Floats, labels: Labels, k: int) -> None:
    """Merge the cheapest pair of clusters until `k` remain, at the front of `centres`."""
    count = len(centres)
    partner = np.empty(count, np.int64)
    price = np.empty(count)
    renamed = np.empty(count, np.int64)
    for a in range(count):
        partner[a], renamed[a] = -1, a
    while count > k:
        cheapest = 0
        for a in range(count):
            if partner[a] < 0:
                price[a] = np.inf
                for b in range(count):
                    spread = masses[a] * masses[b] * _apart(centres, a, centres, b)
                    joined = masses[a] + masses[b] + 1e-300
                    if spread < price[a] * joined and b != a:
                        partner[a], price[a] = b, spread / joined
            if price[a] < price[cheapest]:
                cheapest = a
        kept, gone = min(cheapest, partner[cheapest]), max(cheapest, partner[cheapest])
        masses[kept] += masses[gone]
        share = masses[gone] / (masses[kept] + 1e-300)
        count -= 1
        for d in range(centres.shape[1]):
            centres[kept, d] += share * (centres[gone, d] - centres[kept, d])
            centres[gone, d] = centres[count, d]
        masses[gone], partner[gone], price[gone] = masses[count], partner[count], price[count]
        # A merge never makes a cluster cheaper to join, so other partners stay right.
        for a in range(count):
            if a == kept or partner[a] == kept or partner[a] == gone:
                partner[a] = -1
            elif partner[a] == count:
                partner[a] = gone
        for a in range(len(renamed)):
            renamed[a] = kept if renamed[a] == gone else gone if renamed[a] == count else renamed[a]
    for i in range(len(labels)):
        labels[i] = renamed[np.uint64(labels[i])]


@routine
def _admit(child: Floats, masses: Floats, cost: float, population: Floats, costs: Floats) -> None:
    """Let `child` replace a worse member of its own niche or, in a new niche, the worst one."""
    place = len(costs) - 1
    for member in range(len(costs)):
        if costs[member] == np.inf or cost >= costs[-1]:
            break
        other, shift = population[member], 0.0
        for c in range(len(child)):
            least = np.inf
            for b in range(len(other)):
                least = min(least, _apart(child, c, other, b))
            shift += masses[c] * least
            if shift > _SAME_NICHE * cost:
                break
        if shift <= _SAME_NICHE * cost:
            place = member
            break
    if cost < costs[place] * _SURELY:
        while place > 0 and costs[place - 1] * _SURELY > cost:
            _copy(population[place - 1], population[place])
            costs[place] = costs[place - 1]
            place -= 1
        _copy(child, population[place])
        costs[place] = cost
