"""What the sequence around a site holds: short words, and matches of a motif."""

from itertools import product

import numpy as np

from epibind.genome.sequences import Sequences
from epibind.motifs.background import Background
from epibind.motifs.models import UNIFORM
from epibind.motifs.motif import Motif
from epibind.motifs.p_values import score_tail
from epibind.runtime.jit import Array

_MATCH_P_VALUE, _WORD = 1e-3, 4
"""Weak matches and short words are frequent enough to be counted in 200 bp."""


def word_counts(sequences: Sequences) -> dict[str, Array]:
    """Count words in sequences of one length, a word and its reverse complement as one."""
    letters = sequences.unmethylated().letters.reshape(len(sequences), -1)
    words = np.lib.stride_tricks.sliding_window_view(letters, _WORD, axis=1)
    places, rows = 4 ** np.arange(_WORD), np.nonzero((words < 4).all(axis=2))
    codes = np.minimum(words[rows] @ places[::-1], (3 - words[rows]) @ places)
    counts = np.bincount(rows[0] * 4**_WORD + codes, minlength=len(letters) * 4**_WORD).reshape(
        len(letters), -1
    )
    names = map("".join, product("ACGT", repeat=_WORD))
    return {name: column for name, column in zip(names, counts.T, strict=True) if column.any()}


def motif_measures(motif: Motif, sequences: Sequences) -> dict[str, Array]:
    """Occupancy takes the best site of all to be bound half of the time."""
    scorer = motif.scorer()
    if not scorer.reads_methylation:
        sequences = sequences.unmethylated()
    scores = scorer.score_sequences(sequences).reshape(len(sequences), -1).clip(-50).astype(float)
    tail = score_tail(scorer, Background.of(sequences, UNIFORM), _MATCH_P_VALUE)
    least = min(tail.threshold(_MATCH_P_VALUE), scores.max()) - 1e-3
    return {
        f"{motif.label}: best score": scores.max(axis=1),
        f"{motif.label}: matches": (scores >= least).sum(axis=1),
        f"{motif.label}: occupancy": -np.expm1(-np.log1p(2 ** (scores - scores.max())).sum(axis=1)),
    }
