"""Learns from the bytes of delimited text what parsing hides, at a fraction of its cost."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pcakm.io.records import records
from pcakm.table.numerals import is_digit_code

_PIECE = 2**18  # bytes that stay in the processor's cache
_CODE_LINES = 200  # enough to find a column that has one in 30 of a file's leading zeros
_QUOTE, _NEWLINE, _SPACE, _ZERO = b'"\n 0'


class Scan:
    """The rows in `data`, which follow the line end at byte `start`."""

    def __init__(self, data: bytes, start: int, sep: str) -> None:
        self._data, self._start, self._sep = data, start, sep
        self._bytes = np.frombuffer(data, np.uint8)

    def has_lines(self, rows: int) -> bool:
        """Whether each of so many rows is one line, which only a quoted line end can prevent."""
        if not self._has(b'"'):
            return True
        ends = sum(np.count_nonzero(piece == _NEWLINE) for _, piece in self._pieces())
        return bool(ends - self._data.endswith(b"\n") == rows)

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

    def is_padded(self) -> bool:
        """Whether a cell may begin or end with white space."""
        if not self._data.isascii() or (self._sep != "\t" and self._has(b"\t")):
            return True
        for _, piece in self._pieces(overlap=1) if self._has(b" ") else ():
            spaces, edges = piece == _SPACE, self._edges(piece)
            if (spaces[1:] & edges[:-1]).any() or (spaces[:-1] & edges[1:]).any():
                return True
        return self._data.endswith(b" ")

    def code_columns(self) -> set[int] | None:
        """The columns with a cell such as 007, which pandas reads as 7, or None if no cell is."""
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
