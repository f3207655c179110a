"""Read many stretches of an uncompressed genome file at once."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from epibind.genome.source import Stretches
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array, kernel

_WORTH_READING_ACROSS = 1 << 12


@dataclass(frozen=True, eq=False)
class FlatText:
    """A file in which each contig's letters lie in lines of one length."""

    path: Path
    layouts: Mapping[str, tuple[int, int, int]]
    """Where each contig's first letter lies, and the letters and the bytes in a line."""
    translation: bytes

    def fetch(self, chrom: str, start: int, end: int) -> Array:
        letters = np.empty(end - start, np.uint8)
        self.fill(letters, Stretches([chrom], *np.array([[start], [end], [0]])))
        return letters

    def fill(self, letters: Array, stretches: Stretches) -> None:
        chroms, starts, ends, targets = stretches
        if not chroms:
            return
        offsets, per_line, line_bytes = np.array([self.layouts[chrom] for chrom in chroms]).T
        lows, highs = (
            offsets + at // per_line * line_bytes + at % per_line for at in (starts, ends - 1)
        )
        highs += 1
        gaps = lows[1:] - highs[:-1]
        breaks = np.flatnonzero((gaps < 0) | (gaps > _WORTH_READING_ACROSS)) + 1
        firsts, lasts = np.append(0, breaks), np.append(breaks, len(chroms)) - 1
        bounds = np.append(0, (highs[lasts] - lows[firsts]).cumsum())
        text = self._read(lows[firsts], bounds)
        sources = lows + (bounds[:-1] - lows[firsts]).repeat(lasts - firsts + 1)
        rows = sources, targets, ends - starts, starts % per_line, per_line, line_bytes
        _translate(text, np.frombuffer(self.translation, np.uint8), np.column_stack(rows), letters)

    def _read(self, offsets: Array, bounds: Array) -> Array:
        text = np.empty(bounds[-1], np.uint8)
        with self.path.open("rb") as file:
            for offset, (first, last) in zip(
                offsets.tolist(), pairwise(bounds.tolist()), strict=True
            ):
                if os.preadv(file.fileno(), [text.data[first:last]], offset) != last - first:
                    raise damaged(self.path)
        return text


def damaged(path: Path) -> InputError:
    return InputError("the file is damaged, or its index is stale. Index it again.", path)


@kernel
def _translate(text: Array, codes: Array, rows: Array, letters: Array) -> None:
    for row in rows:
        source, target, left, column, per_line, line_bytes = row
        while left > 0:
            count = min(left, per_line - column)
            for at in range(count):
                letters[np.uint64(target + at)] = codes[text[np.uint64(source + at)]]
            source += count + line_bytes - per_line
            target, left, column = target + count, left - count, 0
