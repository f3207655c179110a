"""A score for every word of one length, the same on both strands."""

import base64
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np

from epibind.genome.alphabet import UNMETHYLATED, N
from epibind.runtime.jit import Array, kernel

_LONGEST_WORD = 12
_LARGEST_ENTRY = np.iinfo(np.int16).max


@dataclass(frozen=True, eq=False)
class WordTable:
    """Scores in 16 bits, so that the table stays in the processor's cache."""

    entries: Array
    """Indexed by `word_codes`. The last entry, for words with N, is zero."""
    unit: float
    """The score that an entry of one stands for."""

    @classmethod
    def rounded(cls, scores: Array) -> Self:
        """Round scores that are the same on both strands, as far as their arithmetic goes."""
        unit = float(np.abs(scores).max()) / _LARGEST_ENTRY or 1.0
        length = len(scores).bit_length() // 2
        return cls._of_pairs(np.rint(scores[_first_of_pairs(length)] / unit), length, unit)

    @classmethod
    def _of_pairs(cls, kept: Array, length: int, unit: float) -> Self:
        firsts, entries = _first_of_pairs(length), np.zeros(4**length + 1, np.int16)
        entries[firsts] = entries[reverse_complement_codes(length)[firsts]] = kept
        return cls(entries, unit)

    @property
    def length(self) -> int:
        return len(self.entries).bit_length() // 2

    def track(self, letters: Array) -> Array:
        """Score the word that starts at each letter."""
        return _look_up(self.entries, word_codes(letters, self.length), np.float32(self.unit))

    def to_dict(self) -> dict[str, Any]:
        """Keep one word of each pair of reverse complements."""
        kept = self.entries[_first_of_pairs(self.length)].astype("<i2")
        text = base64.b64encode(kept.tobytes()).decode()
        return {"length": self.length, "unit": self.unit, "entries": text}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        length, unit = int(stored["length"]), float(stored["unit"])
        if not (1 <= length <= _LONGEST_WORD and 0 < unit < np.inf):
            raise ValueError("its words have an impossible length or unit")
        kept = np.frombuffer(base64.b64decode(stored["entries"], validate=True), "<i2")
        if len(kept) != len(_first_of_pairs(length)):
            raise ValueError("its table of words is incomplete")
        return cls._of_pairs(kept, length, unit)


@cache
def reverse_complement_codes(length: int) -> Array:
    """Give, for each word's code, that of its reverse complement."""
    codes = np.zeros(1, np.int32)
    for _ in range(length):
        codes = (4 * codes + np.arange(3, -1, -1, dtype=np.int32)[:, None]).ravel()
    return codes


def _first_of_pairs(length: int) -> Array:
    return np.flatnonzero(np.arange(4**length) <= reverse_complement_codes(length))


@kernel
def word_codes(letters: Array, length: int) -> Array:
    """Read the word that starts at each letter in base 4; 4**length if it holds N or overhangs."""
    unknown = 1 << 2 * length
    codes = np.empty(len(letters), np.uint32)
    code, clear = 0, 0
    for at in range(len(letters) - 1, -1, -1):
        letter = UNMETHYLATED[letters[np.uint64(at)]]
        code = (code >> 2) | ((letter & 3) << 2 * length - 2)
        clear = 0 if letter == N else clear + 1
        codes[np.uint64(at)] = code if clear >= length else unknown
    return codes


@kernel
def _look_up(entries: Array, codes: Array, unit: np.float32) -> Array:
    scores = np.empty(len(codes), np.float32)
    for at in range(len(codes)):
        scores[at] = np.float32(entries[codes[at]]) * unit
    return scores
