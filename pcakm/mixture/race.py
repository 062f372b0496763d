"""Races mixtures against each other, so that EM's passes go to those that can still win."""

import math
from dataclasses import dataclass
from itertools import count

from pcakm.engine.rows import Block
from pcakm.engine.threads import run_all, with_progress
from pcakm.mixture.em import Climb
from pcakm.mixture.model import score

ROUGH = 1e-2  # a step that gains about 1e-4 in log-likelihood for each row
_LAP = 4  # passes between looks at the leader
_COSTLY_CELLS = 2**22


@dataclass(frozen=True)
class Rules:
    """When a climb stops, by the length of its step."""

    criterion: str
    tightest: float  # for the leader
    loosest: float  # for a climb far behind
    horizon: int  # a climb can win if this many more steps like its last would take the lead


def race(entrants: list[list[Climb]], block: Block, rules: Rules) -> list[Climb]:
    """Climb until none is due. An entrant is a climb, then reserves in case it collapses."""

    def lap(job: tuple[Climb, float]) -> None:
        climb, goal = job
        climb.run(block, min(goal, ROUGH), _LAP)

    climbs: list[Climb] = []
    for _ in with_progress(count(), "Fitting"):
        climbs = [next((c for c in team if not c.fault), team[0]) for team in entrants]
        jobs = due(climbs, rules)
        if not jobs:
            break
        if any(is_costly(climb, block) for climb, _ in jobs):
            run_all(lap, jobs, "Fitting")
        else:
            for job in jobs:
                lap(job)
    return climbs


def due(climbs: list[Climb], rules: Rules) -> list[tuple[Climb, float]]:
    """The climbs that must go on, each with the step at which it could no longer win."""
    scored = [(climb, score(climb, rules.criterion)) for climb in climbs if not climb.fault]
    lead = min((value for _, value in scored), default=math.inf)
    jobs = []
    for climb, value in scored:
        gain = (value - lead) / (2 * climb.mass * rules.horizon) if lead < math.inf else math.inf
        # The likelihood is flat at its peak, so it moves with the square of a step; ICL does not.
        step = gain if rules.criterion == "icl" else math.sqrt(gain)
        goal = max(rules.tightest, min(rules.loosest, step))
        if climb.wants(goal):
            jobs.append((climb, goal))
    return jobs


def is_costly(climb: Climb, block: Block) -> bool:
    """Whether a pass takes longer than starting a pool of threads."""
    return len(block) * climb.factors.size > _COSTLY_CELLS
