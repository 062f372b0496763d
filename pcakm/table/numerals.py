"""The one grammar for text: which cells are numbers, quantities, codes, words and gaps.

A column whose cells are all numbers in one unit is converted, in a file or in a DataFrame. Any
other text that is meant as numbers is refused, since to leave it out would change the answer.
"""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats
from pcakm.errors import InputError
from pcakm.table.names import cell

# Not "None", which may mean zero, nor "n.d.", which may mean below the limit of detection.
GAPS = frozenset(
    {"", ".", "-", "--", "–", "—", "?", "#N/A", "#NULL!", "<NA>", "n.a.", "N.A."}  # noqa: RUF001
    | {"..", "...", "…", ":"}  # as statistics offices write them
    | {"NA", "na", "N/A", "n/a", "NaN", "nan", "NAN", "NULL", "null"}
)

_MINUS = "\N{MINUS SIGN}"
_GROUPING = " '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF3B)}  # as East Asia types digits
_OTHER_MARK = {".": ",", ",": "."}
_NUMBER = {
    mark: re.compile(
        rf"[-+{_MINUS}]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}{_GROUPING}]\d{{3}})+"
        rf"|[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}})"  # as India groups digits
        rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?",
        re.ASCII,
    )
    for mark, other in _OTHER_MARK.items()
}
_PLAIN = {
    mark: str.maketrans(mark + _MINUS, ".-", other + _GROUPING)
    for mark, other in _OTHER_MARK.items()
}
_EITHER = re.compile("|".join(number.pattern for number in _NUMBER.values()), re.ASCII)
_CURRENCY = r"(?:(?:US|[RAC])?\$|[€£¥₩₹]|USD|EUR|GBP|CHF|INR|KRW|Rs\.?)"
_SYMBOL = rf"[%‰]|{_CURRENCY}|°[CF]?|[kcmµμn]?[mgl]|lbs?|[원명세개건円元人歳岁]"
_QUANTITY = re.compile(
    rf"(?:(?P<sign>[-+{_MINUS}]?)(?P<currency>{_CURRENCY})\s*)?(?P<number>(?a:{_EITHER.pattern}))"
    rf"(?:\s*(?P<symbol>{_SYMBOL})|\s+(?P<word>[^\W\d][^\s\d]*))?"
)
# Meant as a number, but not one that can be computed with: <5, (3.10), 12*, 1.2M, 3-.
_INEXACT = re.compile(
    rf"[<>~≈≤≥(]?=?\s*[-+{_MINUS}]?{_CURRENCY}?\(?(?:{_EITHER.pattern})\s*(?:[*)%-]*|[kKMB]|bn)"
)
_DIGIT_CODE = re.compile(r"0\d+|\d{16,}|\+\d{9,}")  # a number would lose the zero, digits or plus
_OTHER_CODE = re.compile(  # a telephone number, or the boxes ticked in a survey
    r"\+?\d+( \d+)* \d{4,}( \d+)*|\d\d?(,\d\d?){2,}|\d\d?(, \d\d?)+"
)
_END = rf"\s*{_CURRENCY}?[\d.,]+\s*[kK%]?"
_BAND = re.compile(
    rf"(?i)(?:[<>≤≥]=?|over|under|(?:more|less) than|{_END}\s*(?:-|–|to)){_END}"  # noqa: RUF001
    rf"|{_END}(?:[-+]| or (?:more|less))|\d+k"
)
_LETTERED = re.compile(r"[A-Za-z]\d+|\d+[a-dA-D]")  # c168, 207a
_NO_ANSWER = re.compile(
    r"(?i)\W*(do(n.?t| not) know|dk|refus(ed|al)|no (answer|response|data)|n\W?[ad]|iap|missing"
    r"|not (applicable|asked|answered|available)|inapplicable|prefer not to|unknown|skipped"
    r"|keine angabe|모름|무응답)\b.*|#[A-Z/0]+[!?]"  # the last is a spreadsheet's error
)

FEW_LEVELS = 12  # a questionnaire seldom offers more bands
_FEW_SPELLINGS = 3  # so few words among numbers are codes for a gap, and so few units are units
_LONGEST_NUMERAL = 64  # characters; longer text is not worth matching
_JUDGED_CELLS = 2000  # enough to see that a long column is not meant as numbers


def is_number(text: str) -> bool:
    """Whether `text` is a number under either decimal mark."""
    return bool(_EITHER.fullmatch(text))


def is_word(text: str) -> bool:
    return text not in GAPS and not is_number(text)


def is_prose(text: str) -> bool:
    """Whether `text` is a word that is not even a quantity such as 5 mm, or a bound such as <5."""
    return _sort(text)[0] == "word"


def means_no_answer(text: str) -> bool:
    return bool(_NO_ANSWER.fullmatch(text))


def is_digit_code(text: str) -> bool:
    return bool(_DIGIT_CODE.fullmatch(text))


def decimal_marks(numeral: str) -> list[str]:
    """The marks under which `numeral` is a number: one for 5,1 and both for 1,234."""
    return [mark for mark, number in _NUMBER.items() if number.fullmatch(numeral)]


def without_unit(cells: Sequence[Any], count: int) -> list[Any] | None:
    """The distinct `cells` of a column of `count`, less their unit, if all are numbers in one.

    The cells are trimmed text, or numbers that a workbook stored as such. None is a gap.
    """
    numerals, units = [], set()
    for each in cells:
        if isinstance(each, str):
            if not (quantity := _quantity(each)):
                return None
            each, unit = quantity
            units.add(unit)
        elif type(each) in (int, float):
            units.add("")
        elif each is not None:
            return None
        numerals.append(each)
    texts = [each for each in cells if isinstance(each, str)]
    codes = any(map(_DIGIT_CODE.fullmatch, texts)) and all(map(_is_digits, texts))
    levels = len(cells) - list(cells).count(None)
    return None if codes or len(units) > 1 or _are_labels(units, levels, count) else numerals


def as_number(numeral: str, mark: str) -> float | None:
    """The value of `numeral` under a decimal mark, if it has one. A whole number stays exact."""
    if not _NUMBER[mark].fullmatch(numeral):
        return None
    text = numeral.translate(_PLAIN[mark])
    return int(text) if len(text) < 19 and text.lstrip("-+").isdigit() else float(text)


def as_quantities(column: pd.Series) -> Floats | None:
    """The values of text, if each cell is a gap or a number with a decimal point, in one unit."""
    places, distinct = pd.factorize(column.map(str, na_action="ignore"))
    values, units = np.full(len(distinct) + 1, np.nan), set()  # the last is for the gaps
    for place, text in enumerate(map(str.strip, distinct.tolist())):
        if text not in GAPS:
            numeral, unit = _quantity(text) or ("", "")
            if (value := as_number(numeral, ".")) is None:
                return None
            values[place] = value
            units.add(unit)
    return values[places] if len(units) < 2 else None


@dataclass(frozen=True)
class TextCensus:
    """What the cells of a text column look like. The censuses of a table's parts add up."""

    sorts: Counter[str] = field(default_factory=Counter)  # cells, by the sort that _sort gives
    units: Counter[str] = field(default_factory=Counter)  # numbers, by unit; "" for none
    first: dict[str, str] = field(default_factory=dict)  # a cell of each sort, marking and unit
    levels: frozenset[str] = frozenset()  # enough distinct cells to tell whether they are few
    words: frozenset[str] = frozenset()  # likewise
    widths: frozenset[int] = frozenset()  # of the cells that are all digits

    @classmethod
    def of(cls, column: pd.Series, missing: Collection[Any] = ()) -> "TextCensus":
        """The census of `column`, whose cells that are `missing` codes do not count."""
        column, codes = column.dropna(), set(map(str, missing))
        if (step := len(column) // _JUDGED_CELLS) > 1:
            sample = cls._of(column.iloc[::step], codes, step)
            if not sample._meant_as_numbers():
                return sample
        return cls._of(column, codes, 1)

    @classmethod
    def _of(cls, column: pd.Series, missing: Collection[str], copies: int) -> "TextCensus":
        places, spellings = pd.factorize(
            column.map(str) if column.dtype == object else column.astype(str)
        )
        _, firsts, counts = np.unique(places, return_index=True, return_counts=True)
        sorts: Counter[str] = Counter()
        units: Counter[str] = Counter()
        first: dict[str, str] = {}
        levels, words, widths = set[str](), set[str](), set[int]()
        texts = map(str.strip, spellings.tolist())
        for text, place, count in zip(texts, firsts, (copies * counts).tolist(), strict=True):
            if text in missing:
                continue
            sort, unit = _sort(text)
            sorts[sort] += count
            sorts["band"] += count * bool(sort != "digits" and _BAND.fullmatch(text))
            if unit is not None:
                units[unit] += count
            keys = [sort] if unit is None else [sort, _marking(text)]
            if unit is not None and len(first) < 100:  # addresses have no end of "units"
                keys.append(f"in {unit}")
            first |= {key: cell(column, place) for key in keys if key not in first}
            if sort != "gap" and len(levels) <= FEW_LEVELS:
                levels.add(text)
            if sort == "word" and len(words) <= _FEW_SPELLINGS:
                words.add(text)
            if sort in ("digits", "digit code"):
                widths.add(len(text))
        return cls(sorts, units, first, frozenset(levels), frozenset(words), frozenset(widths))

    def __add__(self, other: "TextCensus") -> "TextCensus":
        return TextCensus(
            self.sorts + other.sorts,
            self.units + other.units,
            other.first | self.first,
            self.levels | other.levels,
            self.words | other.words,
            self.widths | other.widths,
        )

    def are_numbers(self) -> bool:
        """Whether only a unit, thousands marks or a way to write a gap made the column text.

        Bare numerals were made text on purpose, and may be labels.
        """
        seen = self.first.keys()
        decorated = any(self.units) or self.sorts["gap"] or seen & {"1,234", "1,234.5"}
        # As in a file: 1,395 beside 870 has a thousands mark.
        doubt = "1.234" in seen or ("1,234" in seen and "1" not in seen)
        settled = not doubt or seen & {"1.5", "1,234.5"}
        return bool(decorated and settled and self._meant_as_numbers() and not self._stray())

    def refuse_numbers(self, name: Hashable) -> None:
        """Raise if the column is meant as numbers, naming the cell that keeps it from being so."""
        if not self._meant_as_numbers():
            return
        usual = next((f"in {unit}" for unit, _ in self.units.most_common(1)), "")
        if stray := self._stray():
            like = f" such as {self.first[usual]}" if stray.startswith("in ") else ""
            how = "is in another unit" if like else "cannot be read as one"
            cause = f"holds numbers{like}, but {self.first[stray]} {how}"
            cure = "Correct that cell, or name it in missing= if it marks a gap"
        else:
            cause = f"holds numbers stored as text, such as {self.first[usual]}"
            cure = "Convert it with pd.to_numeric" + " once the unit is removed" * (usual != "in ")
        raise InputError(
            f"Column {name!r} {cause}. {cure}; or, if these are labels, leave the column out of "
            "columns=."
        )

    def _stray(self) -> str | None:
        """The key in `first` of a cell that is unlike the others."""
        rarer = [f"in {unit}" for unit, _ in self.units.most_common()[:0:-1]]
        codes = [] if self.sorts["number"] else ["digit code"]
        keys = ["word", "other code", "inexact", *rarer, *codes, "1,5"]
        return next((key for key in keys if key in self.first), None)

    def _meant_as_numbers(self) -> bool:
        sorts, cells = self.sorts, self.sorts.total() - self.sorts["band"] - self.sorts["gap"]
        if not cells or self._are_levels(cells) or _are_labels(self.units, len(self.levels), cells):
            return False
        lettered = len(self.words) >= _FEW_SPELLINGS and all(map(_LETTERED.fullmatch, self.words))
        if lettered and not sorts["number"]:
            return False
        digit_codes = 0 if sorts["number"] else sorts["digit code"]
        postal = digit_codes and len(self.widths) == 1 and min(self.widths) > 3
        if postal or 20 * (digit_codes + sorts["other code"]) >= cells:  # too many for slips
            return False
        in_units = sum(count for _, count in self.units.most_common(_FEW_SPELLINGS))
        numbers = in_units + sorts["inexact"]
        few_words = len(self.words) <= _FEW_SPELLINGS and len(self.units) <= _FEW_SPELLINGS
        return numbers >= cells * (1 / 3 if few_words else 4 / 5)

    def _are_levels(self, cells: int) -> bool:
        """Whether these are a few answers, some of which are bands or names, such as 7+ or "K"."""
        sorts = self.sorts
        if len(self.levels) > FEW_LEVELS:
            return False
        if 4 * sorts["band"] >= cells or (sorts["band"] > 1 and not sorts["number"]):
            return True
        # A rarer word is more likely a way to say that there is no answer.
        common = 5 * sorts["word"] >= cells or {word.lower() for word in self.words} == {"other"}
        named = not any(map(means_no_answer, self.words))
        return common and named and cells >= 3 * len(self.levels) and sorts["word"] > 1


def _quantity(text: str) -> tuple[str, str] | None:
    """The numeral and its unit. A unit that is a word starts with a space, and has no plural."""
    if _EITHER.fullmatch(text := text if text.isascii() else text.translate(_FULL_WIDTH)):
        return text, ""
    if not (found := _QUANTITY.fullmatch(text)):
        return None
    word = " " + found["word"].removesuffix("s") if found["word"] else ""
    unit = word + (found["symbol"] or "") + (found["currency"] or "")
    numeral = (found["sign"] or "") + found["number"]
    return (numeral, unit) if is_number(numeral) else None


def _sort(text: str) -> tuple[str, str | None]:
    """What sort of cell this is, and its unit if it can be a number."""
    if _is_digits(text):
        return "digit code" if _DIGIT_CODE.fullmatch(text) else "digits", ""
    if text in GAPS:
        return "gap", None
    if len(text) > _LONGEST_NUMERAL:
        return "word", None
    if quantity := _quantity(text):
        return "number", quantity[1]
    if _OTHER_CODE.fullmatch(text):
        return "other code", None
    return "inexact" if _INEXACT.fullmatch(text) else "word", None


def _marking(text: str) -> str:
    """How a quantity is marked, as an example of its kind. 1,234 and 1.234 have two readings."""
    numeral, _ = _quantity(text) or (text, "")
    marks = decimal_marks(numeral)
    if marks == [","]:
        return "1,5"
    if marks == ["."]:
        return "1,234.5" if "," in numeral else "1.5"
    return "1,234" if "," in numeral else "1.234" if "." in numeral else "1"


def _is_digits(text: str) -> bool:
    return text.isascii() and text.removeprefix("+").isdigit()


def _are_labels(units: Collection[str], levels: int, count: int) -> bool:
    """Whether these are a few answers that recur, as "36 months" and "60 months" do."""
    worded = bool(units) and all(unit.startswith(" ") for unit in units)
    return worded and levels <= min(FEW_LEVELS, count / 3)
