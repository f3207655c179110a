"""How alike motifs are, by their letter frequencies."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from epibind.genome.alphabet import PLAIN
from epibind.motifs.families import Identity, Lineage, Member
from epibind.motifs.motif import Motif, plain_frequencies
from epibind.runtime.jit import Array

MATCH_SIMILARITY = 0.75
"""Below this, two motifs are not called a match."""

GROUP_SIMILARITY = 0.8
"""From here on, one motif can stand for another. Shared half-sites alone stay below it."""

_LONGEST_SPACER = 3
"""A dimer's spacer varies by a base or two, as between the sites of AP-1 and CREB."""

_MARGIN = 0.1
"""Two matrices of one factor differ in similarity by about this much, so it tells no two apart."""

_FAMILY_MARGIN = 0.15
"""Within a family more is allowed, since libraries trim its matrices to different widths."""

_LEAST_CONTRAST = 1.0
"""Correlation is blind to scale. A matrix fainter than any real one is scaled down to match less."""


class Match(NamedTuple):
    motif: Motif
    similarity: float
    reverse: bool

    def offset_in(self, frequencies: Array) -> int:
        """Find the position of the query at which this motif, turned to face it, starts."""
        by_offset = Library([self.motif]).correlations(frequencies)[0, int(self.reverse)]
        start = int(by_offset.argmax()) - (self.motif.width - 1)
        return len(frequencies) - start - self.motif.width if self.reverse else start


class Library:
    """Motifs laid out to be compared with many queries."""

    def __init__(
        self, motifs: Sequence[Motif], lineages: Sequence[Lineage] = (), source: str = ""
    ) -> None:
        self.motifs, self.source = motifs, source
        self.lineages = lineages or [Lineage()] * len(motifs)
        self.widths = np.array([motif.width for motif in motifs], np.int64)
        self._profiles = _profiles([motif.frequencies for motif in motifs])

    @cached_property
    def consensuses(self) -> list[str]:
        return [motif.consensus for motif in self.motifs]

    def similarities(self, frequencies: Array) -> Array:
        """By motif and strand, the Pearson correlation of frequencies at the best offset.

        Beyond its ends a motif counts as uniform, so an informative overhang lowers the result.
        """
        return self.correlations(frequencies).max(axis=2)

    def correlations(self, frequencies: Array) -> Array:
        """Correlate the query with each motif, by motif, strand and offset."""
        query, widest = _profiles([frequencies])[0], self._profiles.shape[1]
        strands = np.pad([query, query[::-1, ::-1]], ((0, 0), (widest - 1, widest - 1), (0, 0)))
        shifts = np.lib.stride_tricks.sliding_window_view(strands, widest, axis=1)
        return np.tensordot(self._profiles, shifts, ([1, 2], [3, 2]))

    def matches(self, frequencies: Array, least: float = MATCH_SIMILARITY) -> list[Match]:
        """List the motifs that are at least so similar, best first."""
        similarities = self.similarities(frequencies)
        best = similarities.max(axis=1)
        return [
            Match(self.motifs[index], float(best[index]), bool(similarities[index].argmax()))
            for index in np.argsort(-best, kind="stable")[: (best >= least).sum()]
        ]

    def identify(self, frequencies: Array) -> Identity:
        """Name a motif by all the matches that are about as good as its best one."""
        similarities = self.similarities(frequencies).max(axis=1)
        if (best := similarities.max(initial=0)) < MATCH_SIMILARITY:
            return Identity()
        weights = np.maximum(similarities - (best - _MARGIN), 0)
        count = (similarities >= best - _FAMILY_MARGIN).sum()
        return Identity.of(
            [
                Member(self.motifs[index], self.lineages[index], float(weights[index]))
                for index in np.argsort(-similarities, kind="stable")[:count]
            ]
        )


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


def _profiles(matrices: Sequence[Array]) -> Array:
    """Centre each matrix and scale it to unit length, padded with zeros to the widest."""
    padded = np.full((len(matrices), max(map(len, matrices), default=1), 4), 0.25)
    for row, matrix in zip(padded, matrices, strict=True):
        row[: len(matrix)] = matrix if matrix.shape[1] == PLAIN.size else plain_frequencies(matrix)
    centred = padded - 0.25
    norms = np.linalg.norm(centred, axis=(1, 2), keepdims=True)
    return centred / np.maximum(norms, _LEAST_CONTRAST)
