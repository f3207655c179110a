"""The motifs that a sequence model builds on."""

import numpy as np

from epibind.analysis.discovery.run import discover_motifs
from epibind.analysis.discovery.settings import Settings
from epibind.analysis.learning.examples import Centred
from epibind.analysis.learning.settings import LearningSettings
from epibind.analysis.methylation.binding import MethylationAnalysis
from epibind.genome.alphabet import METHYL
from epibind.genome.regions import Regions
from epibind.motifs.comparison import Library
from epibind.motifs.motif import Motif
from epibind.runtime.progress import announce
from epibind.stats.folds import evenly_spaced

_MOST_SEQUENCES = 3000
"""Discovery takes most of the time, and more sequences hardly improve the model."""

_ORDER = 2
"""The motifs are weighed on peaks that they were fitted to. A higher order flatters itself there,
and takes weight from the words."""


def find_motifs(
    peaks: Regions, negatives: Centred | None, settings: LearningSettings, library: Library
) -> list[Motif]:
    """Discover motifs against real DNA or else shuffles, with what methylation does to each."""
    background = None
    if negatives is not None:
        names = np.char.mod("%d", np.arange(len(negatives.folds))).tolist()
        background = Regions.from_sequences(negatives.sequences, names, negatives.centres.tolist())
    search = Settings(
        order=_ORDER,
        negatives="shuffled" if background is None else None,
        seed=settings.seed,
        left_flank=settings.left_flank,
        right_flank=settings.right_flank,
    )
    motifs = discover_motifs(_some(peaks), search, library, background and _some(background)).motifs
    if peaks.sequences.alphabet != METHYL:
        return motifs
    announce("Measuring the effect of methylation")
    analysis = MethylationAnalysis(peaks, background)
    return [analysis.measure(motif).motif for motif in motifs]


def _some(regions: Regions) -> Regions:
    return regions.take(evenly_spaced(len(regions), _MOST_SEQUENCES))
