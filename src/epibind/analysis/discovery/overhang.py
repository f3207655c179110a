"""Room for a site to overhang a short read.

A motif that must lie wholly inside a read of 20 bp cannot slide to where the site is, and so
becomes a blend of shifted copies.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from epibind.analysis.discovery.examples import Examples
from epibind.genome.alphabet import PLAIN
from epibind.genome.sequences import Sequences
from epibind.runtime.jit import Array

_LONGEST_READ = 50
"""Selection experiments randomise at most this many letters. In longer ones, ends hardly count."""

_ROOM = 8
"""A site that overhangs by more has too few letters inside the read to be recognised."""


@dataclass(frozen=True)
class Overhang:
    """The letters put on each side: the constant flanks as far as known, and else random ones."""

    room: int = 0
    left: str = ""
    right: str = ""

    @classmethod
    def of(cls, sequences: Sequences, left: str, right: str) -> Self:
        if left or right or np.median(sequences.lengths) <= _LONGEST_READ:
            return cls(_ROOM, left[-_ROOM:], right[:_ROOM])
        return cls()

    def around(self, examples: Examples, rng: np.random.Generator) -> Examples:
        if not self.room:
            return examples
        reads, room = examples.sequences, self.room
        padded = Sequences.blank(reads.lengths + 2 * room, reads.alphabet)
        sides = rng.integers(PLAIN.size, size=(len(reads), 2 * room), dtype=np.uint8)
        sides[:, room - len(self.left) : room] = PLAIN.encode(self.left)
        sides[:, room : room + len(self.right)] = PLAIN.encode(self.right)
        shifts: Array = np.repeat(padded.starts + room - reads.starts, reads.lengths + 1)
        padded.letters[np.arange(len(reads.letters)) + shifts] = reads.letters
        padded.letters[padded.starts[:, None] + np.arange(room)] = sides[:, :room]
        padded.letters[padded.bounds[1:, None] - 1 + np.arange(-room, 0)] = sides[:, room:]
        return replace(examples, sequences=padded, anchors=examples.anchors + room, room=room)
