"""Sum up a table of words as a few patterns that can be drawn as logos."""

from dataclasses import dataclass

import numpy as np

from epibind.analysis.learning.examples import Role, TrainingWindows
from epibind.genome.alphabet import PLAIN, N
from epibind.genome.sequences import Sequences
from epibind.motifs.comparison import Library, is_variant
from epibind.motifs.families import Identity
from epibind.motifs.motif import Motif, count_letters
from epibind.motifs.sequence_model.words import WordTable
from epibind.runtime.jit import Array
from epibind.stats.folds import evenly_spaced

_WINDOWS = 1500
_MARGIN = 4
"""The letters shown on either side of a word, and how far words may shift to align."""

_TRIES = 25
_MOST_PATTERNS = 6
_LEAST_SHARE = 0.02
_LEAST_SITES = 10
_LEAST_ENRICHMENT = 2
_LEAST_BITS = 6
"""A word joins a pattern if it is this much likelier under the pattern than at random."""


@dataclass(frozen=True, eq=False)
class Pattern:
    motif: Motif
    identity: Identity
    peak_share: float
    """The share of peaks whose best word belongs to it."""
    negative_share: float


def word_patterns(words: WordTable, windows: TrainingWindows, library: Library) -> list[Pattern]:
    """Cluster the best word of each window, and keep the clusters that are commoner in peaks."""
    peaks, negatives = (
        np.flatnonzero(windows.roles == role) for role in (Role.PEAK, Role.NEGATIVE)
    )
    peaks, negatives = (rows[evenly_spaced(len(rows), _WINDOWS)] for rows in (peaks, negatives))
    rows = np.append(peaks, negatives)
    sites, scores = _best_words(words, windows.sequences.take(rows).unmethylated())
    is_peak, is_free = windows.is_peak[rows], np.ones(len(rows), bool)
    inner, patterns = slice(_MARGIN, -_MARGIN), list[Pattern]()
    for _ in range(_TRIES):
        if not (is_free & is_peak).any():
            break
        seed = np.where(is_free & is_peak, scores, -np.inf).argmax()
        aligned, joins = _grown(
            sites[:, :, :, inner], sites[seed, 0, _MARGIN, inner], is_free & is_peak
        )
        joins, is_free = joins & is_free, is_free & ~joins
        is_free[seed] = False
        members = sites.reshape(len(rows), -1, sites.shape[-1])[
            joins & is_peak, aligned[joins & is_peak]
        ]
        shares = len(members) / len(peaks), (joins & ~is_peak).sum() / len(negatives)
        if len(members) < _LEAST_SITES or shares[0] < max(
            _LEAST_SHARE, _LEAST_ENRICHMENT * shares[1]
        ):
            continue
        motif = Motif.from_counts("pattern", "", count_letters(members, PLAIN.size) + 0.25)
        if not any(is_variant(motif, known.motif) for known in patterns):
            patterns.append(Pattern(motif, library.identify(motif.frequencies), *shares))
    return sorted(patterns, key=lambda pattern: -pattern.peak_share)[:_MOST_PATTERNS]


def _best_words(words: WordTable, windows: Sequences) -> tuple[Array, Array]:
    """Give each window's best word, with its margins, by strand and shift; and the word's score."""
    track = words.track(windows.letters).reshape(len(windows), -1)
    shape = len(windows), 2, 2 * _MARGIN + 1
    rows, strands, shifts = np.indices(shape).reshape(3, -1)
    starts = track.argmax(axis=1)[rows] + shifts - 2 * _MARGIN
    sites = windows.windows(rows, starts, strands == 1, words.length + 2 * _MARGIN)
    return sites.reshape(*shape, -1), track.max(axis=1)


def _grown(words: Array, seed: Array, is_example: Array) -> tuple[Array, Array]:
    """Grow a matrix from one word. Give each window's best alignment to it, and whether it fits."""
    words = words.reshape(len(words), -1, len(seed))
    counts = 6 * count_letters(seed[None], PLAIN.size)
    for _ in range(3):
        bits = np.zeros((len(seed), N + 1), np.float32)
        bits[:, : PLAIN.size] = np.log2(
            4 * (counts + 0.5) / (counts + 0.5).sum(axis=1, keepdims=True)
        )
        scores = sum(bits[at][words[:, :, at]] for at in range(len(seed)))
        aligned, joins = np.argmax(scores, axis=1), np.max(scores, axis=1) >= _LEAST_BITS
        members = np.flatnonzero(joins & is_example)
        counts = counts + count_letters(words[members, aligned[members]], PLAIN.size)
    return aligned, joins
