"""What a scan looks for. A finder holds one or more motifs, and lists their hits in letters."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from epibind.genome.sequences import Sequences
from epibind.motifs.p_values import Tail
from epibind.motifs.scoring import Scorer
from epibind.runtime.jit import Array

_TABLE_ERROR = 1e-3
"""Look-up tables sum in single precision, so matches within this many bits are scored anew."""


class Hits(NamedTuple):
    start: Array
    """In the concatenated letters."""
    target: Array
    """The number of the motif."""
    reverse: Array
    score: Array
    p_value: Array


class Finder(Protocol):
    def find(self, sequences: Sequences) -> Hits: ...


@dataclass(frozen=True, eq=False)
class ModelFinder:
    """Any one model, through the scoring engine."""

    target: int
    scorer: Scorer
    tail: Tail
    threshold: float

    def find(self, sequences: Sequences) -> Hits:
        starts, reverse = self.scorer.matches(sequences, max(self.threshold - _TABLE_ERROR, -1e9))
        scores = self.scorer.score_at(sequences.joined(), np.zeros_like(starts), starts, reverse)
        kept = scores >= self.threshold
        targets = np.full(kept.sum(), self.target)
        return Hits(
            starts[kept], targets, reverse[kept], scores[kept], self.tail.p_values_of(scores[kept])
        )
