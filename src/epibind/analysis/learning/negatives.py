"""The unbound windows that a sequence model learns from."""

from typing import NamedTuple

import numpy as np

from epibind.analysis.discovery.examples import Examples
from epibind.analysis.discovery.negatives import Matching, draw_negatives, genome_sample
from epibind.analysis.learning.examples import FOLDS, Centred
from epibind.analysis.learning.masking import mask_copies
from epibind.genome.background import Tiles
from epibind.genome.regions import Regions
from epibind.genome.source import Genome
from epibind.stats.folds import assign_folds, evenly_spaced

_MOST_BACKGROUND = 200_000
_MOST_ENDS = 40_000
_LEAST_DISTANCE = 0.7
"""In windows, from a summit to the centre of a window that counts as unbound."""


class Unbound(NamedTuple):
    examples: Centred
    description: str
    natural: bool
    """Whether they are real DNA, and not shuffles."""


def unbound_pool(peaks: Regions, genome: Genome, rng: np.random.Generator) -> Regions:
    """Sample the genome, with N for the peaks. Those from FASTA are found by their sequence."""
    sample = genome_sample(peaks, genome, rng)
    if peaks.genome is None:
        mask_copies(sample.sequences.letters, peaks.sequences, peaks.anchors)
    return sample


def given_unbound(background: Regions, length: int, rng: np.random.Generator) -> Unbound:
    kept = background.take(evenly_spaced(len(background), _MOST_BACKGROUND))
    examples = Centred(kept.sequences, kept.anchors, assign_folds(kept.groups, FOLDS, rng))
    return Unbound(examples.cropped(length), f"{len(kept):,} background sequences", natural=True)


def drawn_unbound(peaks: Centred, pool: Regions | None, rng: np.random.Generator) -> Unbound:
    """Draw the negatives of `discover`, each in the fold of the peak that it stands beside."""
    tiles = None if pool is None else Tiles(pool, int(peaks.sequences.lengths.max()))
    models = Examples.unbound_only(peaks.sequences, peaks.centres)
    drawn = draw_negatives(models, tiles, Matching.GC, rng)
    partners = drawn.partners
    examples = Centred(drawn.examples.sequences, peaks.centres[partners], peaks.folds[partners])
    return Unbound(examples, drawn.description, drawn.natural)


def far_ends(peaks: Centred, length: int) -> Centred:
    """Take the ends of long peaks, which show the model real DNA where shuffles cannot."""
    lengths = peaks.sequences.lengths
    rows = np.arange(len(lengths)).repeat(2)
    centres = np.column_stack([np.zeros_like(lengths), lengths - length]).ravel() + length // 2
    is_far = np.abs(centres - peaks.centres[rows]) >= _LEAST_DISTANCE * length
    far = np.flatnonzero(is_far & (lengths[rows] >= length))
    far = far[evenly_spaced(len(far), _MOST_ENDS)]
    return peaks.take(rows[far])._replace(centres=centres[far])
