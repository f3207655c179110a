"""Plain and methylated DNA, and their letters as small integers."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from epibind.runtime.errors import require_choice
from epibind.runtime.jit import Array, kernel

LETTERS = "ACGTMHN"
A, C, G, T, M, H, N = range(7)
"""M is a methylated C and H the G opposite one, so a methylated CpG reads MH on both strands."""

COMPLEMENT = np.array([T, G, C, A, H, M, N], np.uint8)
UNMETHYLATED = np.array([A, C, G, T, C, G, N], np.uint8)
STRAND_SIGNS = ("+", "-")
_TEXT = LETTERS.encode().ljust(256)
_STRAND_TEXT = np.frombuffer(_TEXT, np.uint8)[np.array([range(N + 1), COMPLEMENT])]


@dataclass(frozen=True)
class Alphabet:
    name: str
    letters: str

    @property
    def size(self) -> int:
        return len(self.letters)

    @property
    def translation(self) -> bytes:
        """A table for `bytes.translate`: either case of a letter to its code, all else to N."""
        table = bytearray([N]) * 256
        for code, letter in enumerate(self.letters):
            table[ord(letter)] = table[ord(letter.lower())] = code
        table[ord("U")] = table[ord("u")] = T
        return bytes(table)

    def encode(self, text: str | bytes) -> Array:
        data = text.encode() if isinstance(text, str) else text
        return np.frombuffer(bytearray(data).translate(self.translation), np.uint8)


PLAIN = Alphabet("plain", "ACGT")
METHYL = Alphabet("methyl", "ACGTMH")
ALPHABETS = {alphabet.name: alphabet for alphabet in (PLAIN, METHYL)}


def alphabet_named(name: str) -> Alphabet:
    require_choice("alphabet", name, ALPHABETS)
    return ALPHABETS[name]


def decode(letters: Array) -> str:
    return letters.tobytes().translate(_TEXT).decode()


def decode_rows(windows: Array) -> pl.Series:
    count, width = windows.shape
    starts, reverse = np.arange(count) * width, np.zeros(count, bool)
    return decode_stretches(windows.ravel(), starts, np.full(count, width), reverse)


def decode_stretches(letters: Array, starts: Array, widths: Array, reverse: Array) -> pl.Series:
    """Write each stretch as text, along its own strand."""
    if not widths.any():
        return pl.Series([""] * len(widths), dtype=pl.String)
    lines = np.empty(widths.sum() + len(starts), np.uint8)
    text = _lines(letters, starts, widths, reverse, lines).tobytes()
    return pl.read_csv(text, has_header=False, schema={"": pl.String}, quote_char=None)[""]


@kernel
def _lines(letters: Array, starts: Array, widths: Array, reverse: Array, text: Array) -> Array:
    at = 0
    for row in range(len(starts)):
        strand, width = np.int64(reverse[row]), widths[row]
        step, place = 1 - 2 * strand, starts[row] + strand * (width - 1)
        for column in range(width):
            letter = letters[np.uint64(place + step * column)]
            text[np.uint64(at + column)] = _STRAND_TEXT[strand, letter]
        text[np.uint64(at + width)] = ord("\n")
        at += width + 1
    return text


def strand_signs(reverse: Array) -> pl.Series:
    return pl.Series(STRAND_SIGNS).gather(reverse.astype(np.uint32))


def reverse_complement(letters: Array) -> Array:
    """Turn one sequence, or each row, to its other strand."""
    return COMPLEMENT[letters[..., ::-1]]


def cpg_starts(letters: Array) -> Array:
    """Mark where a CpG starts, methylated or not. The last axis becomes one shorter."""
    first, second = letters[..., :-1], letters[..., 1:]
    return ((first == C) | (first == M)) & ((second == G) | (second == H))


def site_levels(sites: Array) -> Array:
    """Give `Sequences.window_levels` for rows of letters that come without levels."""
    return np.where(cpg_starts(sites), marked_levels(sites[:, :-1], sites[:, 1:]), np.nan)


def marked_levels(first: Array, second: Array) -> Array:
    """Give the level that a CpG's two letters stand for: 0 for CG, 1 for MH, a half between."""
    return ((first == M).astype(np.float32) + (second == H)) / 2
