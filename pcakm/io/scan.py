"""Learns from the bytes of delimited text what parsing hides, at a fraction of its cost."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pcakm.io.records import Bytes, records
from pcakm.table.numerals import is_digit_code

_PIECE = 2**18  # bytes that stay in the processor's cache
_CODE_LINES = 200  # enough to find a column that has one in 30 of a file's leading zeros
_QUOTE, _NEWLINE, _SPACE, _ZERO, _LAST_ASCII = b'"\n 0\x7f'


class Hidden(NamedTuple):
    """What cannot be told from the parsed rows."""

    lines: int | None  # None without quotes, when each row is one line
    codes: set[int] | None  # the columns with a cell such as 007, or None if no cell is
    padded: bool  # whether a cell may begin or end with white space


class Scan:
    """The rows in `data`, which follow the line end at byte `start`."""

    def __init__(self, data: Bytes, start: int, sep: str) -> None:
        self._data, self._start, self._sep = data, start, sep
        self._bytes = np.frombuffer(data, np.uint8)

    def hidden(self, whole_numbers: bool, words: bool) -> Hidden:
        """Codes are looked for only among `whole_numbers`, and padding only around `words`."""
        codes = self._code_columns() if whole_numbers else None
        return Hidden(self._lines(), codes, not words or self._is_padded())

    def separators(self) -> int:
        """How many stand outside quotes. Bits are packed, to follow eight bytes at a time."""
        count, within, quoted = 0, np.uint8(0), self._has(b'"')
        for _, piece in self._pieces():
            marked = piece == ord(self._sep)
            if quoted:
                odd = np.packbits(piece == _QUOTE)  # becomes: the quotes so far are odd in number
                for shift in 1, 2, 4:
                    odd ^= odd >> shift
                carried = np.bitwise_xor.accumulate(odd & 1) ^ within
                odd ^= (carried ^ (odd & 1)) * np.uint8(255)
                marked, within = np.unpackbits(np.packbits(marked) & ~odd), carried[-1]
            count += int(np.count_nonzero(marked))
        return count

    def _lines(self) -> int | None:
        if not self._has(b'"'):
            return None
        ends = sum(int(np.count_nonzero(piece == _NEWLINE)) for _, piece in self._pieces())
        return ends - (self._data[-1] == _NEWLINE)

    def _is_padded(self) -> bool:
        if self._bytes[self._start :].max() > _LAST_ASCII or (
            self._sep != "\t" and self._has(b"\t")
        ):
            return True
        for _, piece in self._pieces(overlap=1) if self._has(b" ") else ():
            spaces, edges = piece == _SPACE, self._edges(piece)
            if (spaces[1:] & edges[:-1]).any() or (spaces[:-1] & edges[1:]).any():
                return True
        return self._data[-1] == _SPACE

    def _code_columns(self) -> set[int] | None:
        found, signed = [], self._has(b"+")
        for place, piece in self._pieces(overlap=2):
            here = piece[1:-1]
            lead = (here == _ZERO) | (here == ord("+")) if signed else here == _ZERO
            lead &= piece[2:] - _ZERO < 10
            lead &= self._edges(piece[:-2])
            found.append(lead.nonzero()[0] + place + 1)
        starts = ends = np.concatenate(found)
        for _ in range(20):  # a longer run of digits is a code in any case
            after = self._bytes.take(ends + 1, mode="clip")
            if not (more := after - _ZERO < 10).any():
                break
            ends = ends + more
        cells, columns = starts[more | self._edges(after)], set()
        for place in cells[:: len(cells) // _CODE_LINES + 1].tolist():
            first, last = self._data.rfind(b"\n", 0, place) + 1, self._data.find(b"\n", place)
            line = self._data[first : last if last > 0 else None].decode().replace("\r", " ")
            _, _, texts = next(records([line], self._sep))
            columns |= {n for n, text in enumerate(texts) if is_digit_code(text.strip())}
        return columns if len(cells) else None

    def _has(self, text: bytes) -> bool:
        return self._data.find(text, self._start) >= 0

    def _edges(self, piece: NDArray[np.uint8]) -> NDArray[np.bool_]:
        """The bytes that may border a cell: separators, quotes and white space."""
        return (piece <= _QUOTE) | (piece == ord(self._sep))

    def _pieces(self, overlap: int = 0) -> Iterator[tuple[int, NDArray[np.uint8]]]:
        for place in range(self._start, len(self._data), _PIECE):
            yield place, self._bytes[place : place + _PIECE + overlap]
