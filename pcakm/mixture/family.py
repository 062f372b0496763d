"""The kinds of mixture: mclust's covariance models, and Gaussian or t tails."""

import math
from dataclasses import dataclass
from functools import cache

# The letters are volume, shape and orientation: Equal, Varying, or the Identity.
# A model comes after all those that it contains.
MODELS = (
    *("EII", "VII", "EEI", "VEI", "EVI", "VVI"),
    *("EEE", "VEE", "EVE", "VVE", "EEV", "VEV", "EVV", "VVV"),
)
TURNING = ("EVE", "VVE", "EEV", "VEV")  # whose axes are found by iteration
ONE_COLUMN_MODELS = ("E", "V")
ALIASES = {"spherical": "VII", "diagonal": "VVI", "tied": "EEE", "full": "VVV"}
_SYNONYMS = ALIASES | {"E": "EII", "V": "VII"}


@dataclass(frozen=True)
class Family:
    """What the components of a mixture are like."""

    covariance: str = "VVV"  # any of the names above
    freedom: float | None = math.inf  # of t tails: infinite for Gaussians, None to estimate it
    shrinkage: float = 0.0  # rows with the pooled covariance that are added to each component

    def code(self, width: int) -> str:
        """The letters of the simplest model that is the same as this one in `width` columns."""
        code = _SYNONYMS.get(self.covariance, self.covariance)
        return code if width > 1 else code[0] + "II" if width else "EII"

    def parameters(self, k: int, width: int, levels: tuple[int, ...] = ()) -> int:
        """How many parameters of a mixture are free."""
        sizes = min(1, width), width - 1, width * (width - 1) // 2
        copies = [{"I": 0, "E": 1, "V": k}[letter] for letter in self.code(width)]
        spreads = sum(size * count for size, count in zip(sizes, copies, strict=True))
        means = width + sum(levels) - len(levels)
        return k - 1 + k * means + spreads + (self.freedom is None and width > 0)

    def rows_needed(self, width: int) -> int:
        """The fewest rows that determine a component."""
        code = self.code(width)
        if self.shrinkage or "V" not in code[:2]:
            return 0
        return width + 1 if code[1:] == "VV" else 2


@cache
def contains(richer: str, poorer: str) -> bool:
    """Whether every mixture of one model is also one of another, both given by their letters."""
    return all("IEV".index(a) >= "IEV".index(b) for a, b in zip(richer, poorer, strict=True))
