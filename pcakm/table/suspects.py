"""Signs that numbers are not measurements: they number the rows, or are codes for a gap."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from pcakm.engine.arrays import Floats, Mask
from pcakm.errors import InputError

# What questionnaires and instruments write for "no answer".
_NINES = [10**digits - less for digits in range(2, 9) for less in (1, 2, 3)]
_LARGE = [*_NINES, 55, 66, 77, 88, 96, 666, 777, 888, 8888, 99.9, 99.99, 999.9, 999.99, 9999.9]
_CODES = np.array([*_LARGE, *(-n for n in _LARGE), 8, 9, -7, -8, -9, -1, -2])
SCALE_POINTS = 11  # a rating scale has no more, as from 0 to 10
_FAR = 3  # times the range of the other values, by which a code lies beyond them
_GLANCE = 64  # rows that are enough to see that most columns are not whole numbers
_SMALLEST = 512  # values that are enough to see whether a column numbers its rows
_MOST_REPEATS = 25  # that so many row numbers can have


@dataclass(frozen=True)
class Suspects:
    """Facts about each numeric variable, by its place. Those of parts add up, in any order."""

    whole: Mask  # whole numbers
    smallest: dict[int, Floats]  # of whole numbers that may seldom repeat
    low: Floats  # of the values that are not usual codes
    high: Floats
    codes: Counter[tuple[int, float]]  # the rows that hold each usual code

    @classmethod
    def of(cls, numbers: Floats) -> "Suspects":
        whole = ~(np.floor(numbers[:, :_GLANCE]) < numbers[:, :_GLANCE]).any(axis=1)
        low = np.fmin.reduce(numbers, axis=1, initial=np.nan)
        high = np.fmax.reduce(numbers, axis=1, initial=np.nan)
        smallest, codes = {}, Counter[tuple[int, float]]()
        for place in np.flatnonzero(whole).tolist():
            column = numbers[place]
            whole[place] = not (np.floor(column) < column).any()
            count = len(column) - np.count_nonzero(np.isnan(column))
            if whole[place] and not high[place] - low[place] + _MOST_REPEATS < count:
                if count > _SMALLEST:
                    column = np.partition(column, _SMALLEST)[:_SMALLEST]
                smallest[place] = np.sort(column)[:count]
        for place in np.flatnonzero(np.isin(low, _CODES) | np.isin(high, _CODES)).tolist():
            column = numbers[place]
            for end, extreme in (low, np.fmin), (high, np.fmax):
                while end[place] in _CODES:
                    coded = column == end[place]
                    codes[place, float(end[place])] += int(coded.sum())
                    column = column[~coded]
                    end[place] = extreme.reduce(column, initial=np.nan)
        return cls(whole, smallest, low, high, codes)

    def __add__(self, other: "Suspects") -> "Suspects":
        smallest = {
            place: np.sort(np.append(values, other.smallest[place]))[:_SMALLEST]
            for place, values in self.smallest.items()
            if place in other.smallest
        }
        low, high = np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        return Suspects(self.whole & other.whole, smallest, low, high, self.codes + other.codes)

    def refuse_codes(self, names: dict[int, Hashable]) -> None:
        """Raise if one of these variables holds what can only be a code for no answer."""
        found = [key for key, rows in sorted(self.codes.items()) if self._is_code(*key, rows)]
        for place in (place for place, _ in found if place in names):
            codes = [code for own, code in found if own == place]
            rows = sum(self.codes[place, code] for code in codes)
            shown = [f"{code:.15g}" for code in codes]
            given = shown[0] if len(shown) == 1 else f"[{', '.join(shown)}]"
            raise InputError(
                f"Column {names[place]!r} runs from {self.low[place]:g} to {self.high[place]:g}, "
                f"apart from {' and '.join(shown)} in {rows:,} of its rows. If that means no "
                f"answer, give missing={given}; if it is a real value, name the column in columns=."
            )

    def _is_code(self, place: int, code: float, rows: int) -> bool:
        """Among ratings one is enough. Elsewhere a lone value may be an outlier like any other."""
        low, high = self.low[place], self.high[place]
        beyond = max(code - high, low - code)
        if not (high > low and beyond > 1):
            return False
        ratings = self.whole[place] and high - low < SCALE_POINTS
        if abs(code) < 10:  # a count can be 8 or 9, but a scale from 1 to 5 has no such point
            if code in (-1, -2):  # a scale that has these has 0 too, or is short
                return self.whole[place] and rows > 2 and low > 0 and high > 3
            return ratings and rows > 2 and ((low == 1 and beyond > 2) or code < 0 <= low)
        far = beyond > _FAR * (high - low)
        return (far and ratings) or (rows > 1 and (far or code < 0 <= low))
