"""Learns from the bytes of delimited text what parsing would hide, at a fraction of its cost."""

import numpy as np
from numpy.typing import NDArray

from pcakm.io.records import records
from pcakm.table.numerals import is_digit_code

_PIECE = 2**18  # bytes that stay in the processor's cache
_CODE_LINES = 200  # enough to find a column that has one in 30 of a file's leading zeros
_QUOTE, _NEWLINE, _SPACE, _ZERO, _PLUS = b'"\n 0+'


class Scan:
    """The lines, separators, padding and leading zeros in `data`, from the line end at `start`."""

    def __init__(self, data: bytes, start: int, sep: str) -> None:
        self._data, self._sep, self._bytes = data, sep, np.frombuffer(data, np.uint8)
        self.lines = -data.endswith(b"\n")
        self.separators = 0  # outside quotes
        self.spaced_quotes = False  # whether a space comes between a separator and a quote
        self.padded = not data.isascii() or (sep != "\t" and b"\t" in data) or data[-1:] == b" "
        self._in_quotes = False
        leads = []
        for place in range(start, len(data), _PIECE):
            piece = self._bytes[place : place + _PIECE + 2]
            quoted, spaced, signed = (data.find(c, place, place + len(piece)) >= 0 for c in b'" +')
            separators = piece == ord(sep)
            edges = separators | (piece <= _QUOTE)
            self.lines += int(np.count_nonzero(piece[:_PIECE] == _NEWLINE))
            self.separators += int(np.count_nonzero(separators[:_PIECE]))
            if quoted or self._in_quotes:
                self.separators -= self._quoted(separators[:_PIECE], piece[:_PIECE] == _QUOTE)
            here, after = piece[1:-1], piece[2:]
            if spaced and (padding := (here == _SPACE) & (edges[:-2] | edges[2:])).any():
                self.padded = True
                self.spaced_quotes |= bool((padding & edges[:-2] & (after == _QUOTE)).any())
            lead = (here == _ZERO) | (here == _PLUS) if signed else here == _ZERO
            lead &= edges[:-2]
            lead &= after - _ZERO < 10
            leads.append(lead.nonzero()[0] + place + 1)
        self._leads = np.concatenate(leads)

    def _quoted(self, marked: NDArray[np.bool_], quotes: NDArray[np.bool_]) -> int:
        """How many marked bytes follow an odd number of quotes, found eight at a time."""
        odd = np.packbits(quotes)
        for shift in 1, 2, 4:
            odd ^= odd >> shift
        carried = np.bitwise_xor.accumulate(odd & 1) ^ np.uint8(self._in_quotes)
        self._in_quotes = bool(carried[-1])
        odd ^= (carried ^ (odd & 1)) * np.uint8(255)
        return int(np.count_nonzero(np.unpackbits(odd & np.packbits(marked))))

    def code_columns(self) -> set[int] | None:
        """The columns with a cell such as 007, which pandas reads as 7, or None if no cell is."""
        ends = self._leads + 1
        for _ in range(20):  # a longer run of digits is a code in any case
            if not (more := self._bytes.take(ends, mode="clip") - _ZERO < 10).any():
                break
            ends = ends + more
        after = self._bytes.take(ends, mode="clip")
        cells = self._leads[(after <= _QUOTE) | (after == ord(self._sep)) | (after - _ZERO < 10)]
        columns = set()
        for place in cells[:: len(cells) // _CODE_LINES + 1].tolist():
            first, last = self._data.rfind(b"\n", 0, place) + 1, self._data.find(b"\n", place)
            line = self._data[first : last if last > 0 else None].decode().replace("\r", " ")
            _, _, texts = next(records([line], self._sep))
            columns |= {n for n, text in enumerate(texts) if is_digit_code(text.strip())}
        return columns if len(cells) else None
