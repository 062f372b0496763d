"""Changes of scale that even out a skewed variable."""

from dataclasses import dataclass

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.engine.assigner import Record

_FUNCTIONS = {"log": np.log, "sqrt": np.sqrt}


@dataclass(frozen=True)
class Transform:
    """The function `kind` of a value plus `shift`. A new value below `floor` counts as that."""

    kind: str
    shift: float
    floor: float

    def __call__(self, values: Floats) -> Floats:
        return _FUNCTIONS[self.kind](np.maximum(values, self.floor) + self.shift)

    def record(self) -> Record:
        return {"kind": self.kind, "shift": self.shift, "floor": self.floor}

    @classmethod
    def from_record(cls, record: Record) -> "Transform":
        return cls(record["kind"], float(record["shift"]), float(record["floor"]))
