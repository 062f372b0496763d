"""One model of a grid, with the best maxima of its likelihood that have been found."""

import math
from dataclasses import dataclass, field

from pcakm.mixture.family import Family
from pcakm.mixture.run import Fault, Run

BETTER = 0.005  # the gain in log-likelihood with which one maximum replaces another


@dataclass(eq=False)
class GridModel:
    """One family with one k."""

    family: Family
    k: int
    best: Run | None = None  # the likeliest fit, which may be doubtful
    doubt: Fault = Fault.SPARSE  # about that fit, or why there is none
    sound: Run | None = None  # the likeliest that is beyond doubt
    unfinished: Run | None = None  # a spurious run that was given up, in case there is no other
    reached: list[float] = field(default_factory=list)  # each start's log-likelihood

    @property
    def loglik(self) -> float:
        return self.best.loglik if self.best else -math.inf

    @property
    def runs(self) -> list[Run]:
        return list(dict.fromkeys(run for run in (self.best, self.sound) if run))

    @property
    def has_collapsed(self) -> bool:
        """Whether every start so far has failed."""
        return not (self.best or self.unfinished)

    def close(self) -> None:
        """There will be no more starts."""
        self.best = self.best or self.unfinished

    def admit(self, run: Run, doubt: Fault, converged: bool) -> None:
        """Keep a finished run if it is the best of its kind."""
        collapsed = run.fault or doubt == Fault.FLAT
        if collapsed or (doubt and not converged):
            if self.has_collapsed:
                self.doubt, self.unfinished = doubt, None if collapsed else run
            return
        if not doubt and run.loglik > (self.sound.loglik if self.sound else -math.inf) + BETTER:
            self.sound = run
        if run.loglik > self.loglik + BETTER:
            self.best, self.doubt = run, doubt
