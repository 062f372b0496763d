"""The change of scale that evens out a skewed variable."""

from dataclasses import dataclass

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.engine.assigner import Record


@dataclass(frozen=True)
class Transform:
    """The logarithm of a value plus `shift`. A value below `floor` counts as that."""

    shift: float
    floor: float

    def __call__(self, values: Floats) -> Floats:
        return np.log(np.maximum(values, self.floor) + self.shift)

    def record(self) -> Record:
        return {"kind": "log", "shift": self.shift, "floor": self.floor}

    @classmethod
    def from_record(cls, record: Record) -> "Transform":
        return cls(float(record["shift"]), float(record["floor"]))
