"""How alike motifs are, by their letter frequencies."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from epibind.motifs.motif import Motif, plain_frequencies
from epibind.runtime.jit import Array

MATCH_SIMILARITY = 0.75
"""Below this, two motifs are not called a match."""

GROUP_SIMILARITY = 0.8
_LONGEST_SPACER = 3


class Match(NamedTuple):
    motif: Motif
    similarity: float
    reverse: bool


class Library:
    """Motifs laid out to be compared with many queries."""

    def __init__(self, motifs: Sequence[Motif]) -> None:
        self.motifs = motifs
        widest = max((motif.width for motif in motifs), default=1)
        self._profiles = np.zeros((len(motifs), widest, 4))
        for profile, motif in zip(self._profiles, motifs, strict=True):
            profile[: motif.width] = _profile(motif.frequencies)

    def similarities(self, frequencies: Array) -> Array:
        """By motif and strand, the Pearson correlation of frequencies at the best offset.

        Beyond its ends a motif counts as uniform, so an informative overhang lowers the result.
        """
        query, widest = _profile(frequencies), self._profiles.shape[1]
        strands = np.pad([query, query[::-1, ::-1]], ((0, 0), (widest - 1, widest - 1), (0, 0)))
        shifts = np.lib.stride_tricks.sliding_window_view(strands, widest, axis=1)
        return np.tensordot(self._profiles, shifts, ([1, 2], [3, 2])).max(axis=2)

    def matches(self, frequencies: Array, least: float = MATCH_SIMILARITY) -> list[Match]:
        """Best first."""
        similarities = self.similarities(frequencies)
        best = similarities.max(axis=1)
        return [
            Match(self.motifs[index], float(best[index]), bool(similarities[index].argmax()))
            for index in np.argsort(-best, kind="stable")[: (best >= least).sum()]
        ]


def similarity_groups(motifs: Sequence[Motif]) -> Array:
    """For each motif, the index of the first one that leads a group and is much like it."""
    library, leaders = Library(motifs), np.full(len(motifs), -1)
    for index, motif in enumerate(motifs):
        if leaders[index] < 0:
            alike = library.similarities(motif.frequencies).max(axis=1) >= GROUP_SIMILARITY
            leaders[alike & (leaders < 0)] = leaders[index] = index
    return leaders


def is_variant(first: Motif, second: Motif, least: float = MATCH_SIMILARITY) -> bool:
    """Whether two motifs match as they are, or with a short spacer let into the core of one."""
    for query, target in ((first, second), (second, first)):
        plain = plain_frequencies(query.frequencies)
        spaced = [
            replace(query, frequencies=np.insert(plain, [at] * gap, 0.25, axis=0))
            for at in query.core
            for gap in range(_LONGEST_SPACER + 1)
        ]
        if Library(spaced).matches(target.frequencies, least):
            return True
    return False


def _profile(frequencies: Array) -> Array:
    centred = plain_frequencies(frequencies) - 0.25
    return centred / max(float(np.linalg.norm(centred)), 1e-12)
