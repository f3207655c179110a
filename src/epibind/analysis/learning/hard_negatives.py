"""Negatives that a first fit mistakes for peaks.

Random windows hold few of the repeats and stray sites that score highest in a whole genome.
"""

from functools import partial

import numpy as np

from epibind.analysis.learning.examples import FOLDS, Role, TrainingWindows
from epibind.analysis.learning.word_fit import WordCounts, fit_words
from epibind.analysis.learning.word_kernel import WORD
from epibind.genome.alphabet import N
from epibind.genome.sequences import Sequences
from epibind.motifs.sequence_model.window import StretchValues, Window
from epibind.motifs.sequence_model.words import WordTable
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import announce

_ROUNDS = 2
_PER_PEAK = 4
"""In each round. Fewer would be only the very best, many of which are unlisted sites."""

_FEWEST, _MOST = 4000, 20_000
_MOST_OF_POOL = 0.1


def with_hard_negatives(
    windows: TrainingWindows, trusted: Array, pool: Sequences, rng: np.random.Generator
) -> TrainingWindows:
    """Add the pool's best windows by a fit to the `trusted` ones, over several rounds."""
    frame, taken = windows.frame, np.empty(0, np.int64)
    wanted = int(np.clip(_PER_PEAK * windows.is_peak.sum(), _FEWEST, _MOST))
    for _ in range(_ROUNDS):
        announce("Finding hard negatives")
        rows = np.append(np.flatnonzero(trusted), np.arange(len(trusted), len(windows.folds)))
        words = WordCounts.of(windows.sequences, frame)
        tables = fit_words(words, rows, windows.is_peak, windows.importance)
        starts, scores = _local_maxima(WordTable.rounded(tables.sum(axis=0)), frame, pool)
        fresh = ~np.isin(starts // frame.length, taken // frame.length)
        count = min(wanted, int(_MOST_OF_POOL * len(pool.letters) / frame.length))
        starts = np.sort(starts[fresh][np.argsort(-scores[fresh], kind="stable")[:count]])
        taken = np.append(taken, starts)
        folds = rng.integers(FOLDS, size=len(starts))
        hard = pool.stretches(starts, starts + frame.length)
        windows += TrainingWindows(frame, hard, np.full(len(starts), Role.EXTRA), folds)
    return windows


def _local_maxima(words: WordTable, frame: Window, pool: Sequences) -> tuple[Array, Array]:
    """Give the start and score of windows without N that beat those near them."""
    size = 256 * frame.length
    firsts = range(0, len(pool.letters), size)
    found = ordered_map(partial(_maxima_in, words, frame, pool.letters, size), firsts)
    starts, scores = (np.concatenate(part) for part in zip(*found, strict=True))
    padded = np.pad(scores, 1, constant_values=-np.inf)
    best = np.flatnonzero((scores > padded[:-2]) & (scores >= padded[2:]))
    return starts[best], scores[best]


def _maxima_in(
    words: WordTable, frame: Window, letters: Array, size: int, first: int
) -> tuple[Array, Array]:
    """Find the best of each run of `frame.length` windows."""
    part = letters[first : first + size + frame.length - 1]
    scores = frame.sliding_sums(StretchValues(words.track(part), WORD))
    runs = scores[: len(scores) // frame.length * frame.length].reshape(-1, frame.length)
    starts = np.arange(len(runs)) * frame.length + runs.argmax(axis=1)
    gaps = np.flatnonzero(part == N)
    is_whole = gaps.searchsorted(starts) == gaps.searchsorted(starts + frame.length)
    return first + starts, np.where(is_whole, scores[starts], -np.inf)
