"""What a sequence model measures in a window, besides its words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epibind.genome.alphabet import UNMETHYLATED, A, C, G, T
from epibind.genome.sequences import Sequences
from epibind.motifs.motif import Motif
from epibind.motifs.scoring import Scorer
from epibind.motifs.sequence_model.window import Track
from epibind.runtime.jit import Array, kernel

COMPOSITION = ("gc", "gc_squared", "cpg", "cpg_root", "gc_by_cpg")
METHYLATION = ("level", "level_by_cpg")

ODDS_POWER = 0.5
"""Sites count by this power of their odds, so that several weak ones can rival a strong one."""

_PRIOR_CPGS = 0.5
"""A window's level is shrunk towards the usual one as if by this many CpGs."""


@dataclass(frozen=True, eq=False)
class Features:
    """Turns sequences into tracks, and a window's sums of those tracks into features.

    The features are one for each motif, then `COMPOSITION`, then any `METHYLATION`.
    """

    motifs: tuple[Motif, ...]
    floors: tuple[float, ...]
    """For each motif, the summed odds that unbound windows reach by chance."""
    usual_level: float | None
    """The level that a window without a measured CpG is given; None for a plain model."""

    @cached_property
    def scorers(self) -> list[Scorer]:
        return [motif.scorer().compiled() for motif in self.motifs]

    @property
    def names(self) -> list[str]:
        methylation = () if self.usual_level is None else METHYLATION
        return [*(motif.label for motif in self.motifs), *COMPOSITION, *methylation]

    def tracks(self, sequences: Sequences) -> Iterator[Track]:
        for scorer in self.scorers:
            odds = site_odds(scorer, sequences)
            yield Track(odds[:, 0] + odds[:, 1], scorer.width)
        gc, cpgs = _composition_tracks(sequences.letters)
        yield Track(gc, 1)
        yield Track(cpgs, 2)
        if self.usual_level is not None:
            places, levels = sequences.cpgs()
            measured = ~np.isnan(levels)
            for values in (levels[measured] - self.usual_level, 1):
                track = np.zeros(len(sequences.letters), np.float32)
                track[places[measured]] = values
                yield Track(track, 2)

    def of_sums(self, sums: Sequence[Array]) -> Iterator[Array]:
        for odds, floor in zip(sums, self.floors, strict=False):
            yield np.log(odds * np.float32(1 / floor) + 1)
        gc, cpgs, *methylation = sums[len(self.motifs) :]
        cpg_root = np.sqrt(cpgs + 1)
        yield from (gc, gc * gc, cpgs, cpg_root, gc * cpg_root)
        if methylation:
            excess, measured = methylation
            level = excess / (measured + np.float32(_PRIOR_CPGS))
            yield from (level, level * cpg_root)


def site_odds(scorer: Scorer, sequences: Sequences, power: float = ODDS_POWER) -> Array:
    """Give a power of the odds of each window, by start and strand; 0 where it holds N."""
    scores = scorer.score_sequences(sequences)
    scores *= np.float32(power * np.log(2))
    return np.exp(scores, out=scores)


@kernel
def _composition_tracks(letters: Array) -> tuple[Array, Array]:
    """Give 1 for C or G and -1 for A or T, so that N is neutral; and 1 where a CpG starts."""
    plain = np.empty(len(letters) + 1, np.uint8)
    plain[-1] = A
    for at in range(len(letters)):
        plain[at] = UNMETHYLATED[letters[at]]
    gc, cpgs = np.empty(len(letters), np.float32), np.empty(len(letters), np.float32)
    following = plain[1:]
    for at in range(len(letters)):
        letter = plain[at]
        strong, weak = (letter == C) | (letter == G), (letter == A) | (letter == T)
        gc[at] = np.float32(strong) - np.float32(weak)
        cpgs[at] = np.float32((letter == C) & (following[at] == G))
    return gc, cpgs
