"""Many short sequences in one array."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from epibind.genome.alphabet import (
    COMPLEMENT,
    METHYL,
    PLAIN,
    UNMETHYLATED,
    Alphabet,
    N,
    cpg_starts,
    marked_levels,
)
from epibind.runtime.jit import Array, kernel

_LEVEL_STEPS = 250
"""A level is held in one byte, to 0.004, which is finer than any usual depth resolves."""

_LEVEL_OF_CODE = np.append(np.nan, np.arange(255) / _LEVEL_STEPS).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Sequences:
    """Sequence `i` starts at `letters[bounds[i]]` and is followed by one N.

    That N keeps any window from spanning two sequences, so kernels can run over all at once.
    """

    letters: Array
    bounds: Array
    alphabet: Alphabet
    level_codes: Array | None = None
    """Beside each letter, the `encode_levels` of the CpG that starts there; 0 if none is measured.

    Only sequences fetched under a methylome have them. Elsewhere MH stands for 1 and CG for 0.
    """

    @classmethod
    def from_text(cls, texts: Iterable[str | bytes], alphabet: Alphabet = PLAIN) -> Self:
        encoded = [text.encode() if isinstance(text, str) else text for text in texts]
        lengths = np.array([len(text) for text in encoded], np.int64)
        return cls(alphabet.encode(b"N".join([*encoded, b""])), _bounds(lengths), alphabet)

    @classmethod
    def blank(cls, lengths: Array, alphabet: Alphabet, *, with_levels: bool = False) -> Self:
        """Make sequences of N."""
        bounds = _bounds(lengths)
        codes = np.zeros(bounds[-1], np.uint8) if with_levels else None
        return cls(np.full(bounds[-1], N, np.uint8), bounds, alphabet, codes)

    @classmethod
    def cut(cls, letters: Array, starts: Array, ends: Array, alphabet: Alphabet) -> Self:
        """Cut out stretches of one long sequence. Whatever overhangs it reads N."""
        cut = cls.blank(ends - starts, alphabet)
        _copy_stretches(letters, starts.astype(np.int64), cut.lengths, cut.letters, cut.starts)
        return cut

    @classmethod
    def concatenate(cls, parts: Sequence[Sequences]) -> Self:
        letters = np.concatenate([part.letters for part in parts])
        lengths = np.concatenate([part.lengths for part in parts])
        codes = None
        if any(part.level_codes is not None for part in parts):
            codes = np.concatenate([part._codes_or_marks() for part in parts])
        return cls(letters, _bounds(lengths), parts[0].alphabet, codes)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, index: int) -> Array:
        return self.letters[self.bounds[index] : self.bounds[index + 1] - 1]

    @property
    def starts(self) -> Array:
        return self.bounds[:-1]

    @cached_property
    def lengths(self) -> Array:
        return np.diff(self.bounds) - 1

    @cached_property
    def composition(self) -> Array:
        """Each sequence's count of A, C, G, T, M, H and N."""
        return _count_letters(self.letters, self.starts, self.lengths)

    def joined(self) -> Self:
        """Join all into one sequence, with N between them."""
        return replace(self, bounds=np.array([0, len(self.letters)]))

    def fill(self, rows: Array, source: Sequences) -> None:
        """Write `source` over the given blank sequences of the same lengths."""
        spans, targets = (source.starts, source.lengths), self.starts[rows]
        _copy_stretches(source.letters, *spans, self.letters, targets)
        if self.level_codes is not None:
            _copy_stretches(source._codes_or_marks(), *spans, self.level_codes, targets)

    def stretches(self, starts: Array, ends: Array) -> Self:
        """Cut stretches out of `letters`, with their levels."""
        cut = self.cut(self.letters, starts, ends, self.alphabet)
        if self.level_codes is None:
            return cut
        codes = np.zeros(len(cut.letters), np.uint8)
        _copy_stretches(self.level_codes, starts.astype(np.int64), cut.lengths, codes, cut.starts)
        return replace(cut, level_codes=codes)

    def take(self, rows: Array) -> Self:
        return self.crop(rows, 0, self.lengths[rows])

    def crop(self, rows: Array, starts: Array | int, ends: Array) -> Self:
        """Take parts of the given sequences, cut short at each sequence's own ends."""
        origins, lengths = self.starts[rows], self.lengths[rows]
        starts, ends = origins + np.clip(starts, 0, lengths), origins + np.clip(ends, 0, lengths)
        return self.stretches(starts, ends)

    def windows(self, rows: Array, starts: Array, reverse: Array, width: int) -> Array:
        """Give a row of letters per window, along its own strand. Whatever overhangs reads N."""
        return _oriented_windows(self.letters, self.bounds, rows, starts, reverse, width)

    def cpgs(self) -> tuple[Array, Array]:
        """Give where each CpG starts in `letters`, and its level: NaN if it is not measured."""
        places = np.flatnonzero(cpg_starts(self.letters))
        return places, self._levels_at(places)

    def window_levels(self, rows: Array, starts: Array, reverse: Array, width: int) -> Array:
        """Give the level of the CpG that starts at each column of `windows`, but for the last.

        It is NaN where no CpG starts, or where it is not measured.
        """
        window, column = np.nonzero(cpg_starts(self.windows(rows, starts, reverse, width)))
        offsets = np.where(reverse[window], width - 2 - column, column)
        levels = np.full((len(rows), width - 1), np.nan, np.float32)
        levels[window, column] = self._levels_at((self.starts[rows] + starts)[window] + offsets)
        return levels

    def _levels_at(self, places: Array) -> Array:
        if self.level_codes is None:
            return marked_levels(self.letters[places], self.letters[places + 1])
        return _LEVEL_OF_CODE[self.level_codes[places]]

    def _codes_or_marks(self) -> Array:
        if self.level_codes is not None:
            return self.level_codes
        codes, (places, levels) = np.zeros(len(self.letters), np.uint8), self.cpgs()
        codes[places] = encode_levels(levels)
        return codes

    def unmethylated(self) -> Self:
        """Give the same sequences with C for M and G for H, and without levels."""
        if self.alphabet != METHYL:
            return self
        return type(self)(plain_letters(self.letters), self.bounds, PLAIN)

    def blocks(self, letters: int = 1 << 18) -> list[tuple[slice, Self]]:
        """Split into partitions of about `letters` letters, as views, each with its rows."""
        cuts = np.searchsorted(self.bounds, np.arange(0, self.bounds[-1], letters))
        blocks = []
        for first, last in pairwise(np.unique([*cuts, len(self)])):
            bounds = self.bounds[first : last + 1]
            span = slice(bounds[0], bounds[-1])
            codes = None if self.level_codes is None else self.level_codes[span]
            block = type(self)(self.letters[span], bounds - bounds[0], self.alphabet, codes)
            blocks.append((slice(first, last), block))
        return blocks


def encode_levels(levels: Array) -> Array:
    """Turn levels from 0 to 1 into `Sequences.level_codes`. NaN becomes unmeasured."""
    return np.nan_to_num(np.rint(levels * _LEVEL_STEPS) + 1).astype(np.uint8)


def plain_letters(letters: Array) -> Array:
    """Write C for M and G for H, in a copy of one long sequence."""
    return _recode(letters, UNMETHYLATED)


def count_letters_in(letters: Array, starts: Array, length: int) -> Array:
    """Give the `composition` of windows, without copying them."""
    return _count_letters(letters, starts, np.full(len(starts), length))


def _bounds(lengths: Array) -> Array:
    return np.concatenate([[0], np.cumsum(lengths + 1)]).astype(np.int64)


@kernel
def _copy_stretches(
    source: Array, starts: Array, lengths: Array, target: Array, target_starts: Array
) -> None:
    for row in range(len(starts)):
        first = max(starts[row], 0)
        stretch = source[first : max(starts[row] + lengths[row], 0)]
        place = target[target_starts[row] + first - starts[row] :]
        for at in range(len(stretch)):
            place[at] = stretch[at]


@kernel
def _oriented_windows(
    letters: Array, bounds: Array, rows: Array, starts: Array, reverse: Array, width: int
) -> Array:
    windows = np.empty((len(rows), width), np.uint8)
    for window, row in enumerate(rows):
        sequence = letters[bounds[row] : bounds[row + 1]]
        for column in range(width):
            at = starts[window] + (width - 1 - column if reverse[window] else column)
            letter = sequence[at] if 0 <= at < len(sequence) else np.uint8(N)
            windows[window, column] = COMPLEMENT[letter] if reverse[window] else letter
    return windows


@kernel
def _count_letters(letters: Array, starts: Array, lengths: Array) -> Array:
    counts = np.zeros((len(starts), N + 1), np.int32)
    for row in range(len(starts)):
        stretch = letters[starts[row] : starts[row] + lengths[row]]
        for code in range(N + 1):  # seven vectorised passes beat one that scatters
            count = np.int32(0)
            for at in range(len(stretch)):
                count = np.int32(count + (stretch[at] == np.uint8(code)))
            counts[row, code] = count
    return counts


@kernel
def _recode(letters: Array, table: Array) -> Array:
    recoded = np.empty(len(letters), np.uint8)
    for at in range(len(letters)):
        recoded[at] = table[letters[at]]
    return recoded
