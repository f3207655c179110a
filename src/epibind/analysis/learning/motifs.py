"""The motifs that a sequence model builds on."""

import numpy as np

from epibind.analysis.discovery.run import discover_motifs
from epibind.analysis.discovery.settings import Settings
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences
from epibind.motifs.comparison import Library
from epibind.motifs.motif import Motif
from epibind.stats.folds import evenly_spaced

_MOST_SEQUENCES = 3000


def find_motifs(
    positives: Sequences, negatives: Sequences | None, seed: int, library: Library | None = None
) -> list[Motif]:
    """Discover motifs in sequences centred on their summits, against real DNA or else shuffles."""
    background = None if negatives is None else _some(negatives)
    settings = Settings(seed=seed)
    return discover_motifs(_some(positives), settings, library or Library([]), background).motifs


def _some(sequences: Sequences) -> Regions:
    rows = evenly_spaced(len(sequences), _MOST_SEQUENCES)
    return Regions.from_sequences(sequences.take(rows), np.char.mod("%d", rows).tolist())
