"""Negatives that the motif, or a first fit of the words, mistakes for peaks.

Random windows hold few of the repeats and stray sites that score highest in a whole genome. Both
parts of the model must meet their mistakes: among windows chosen by the words alone, words look
useless, and the model falls back on the motif.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from epibind.analysis.learning.examples import FOLDS, Role, TrainingWindows
from epibind.analysis.learning.word_fit import WordCounts, fit_words
from epibind.genome.alphabet import Alphabet, N
from epibind.genome.sequences import Sequences
from epibind.motifs.motif import Motif
from epibind.motifs.sequence_model.features import Features
from epibind.motifs.sequence_model.window import StretchValues, Window
from epibind.motifs.sequence_model.words import WordTable
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked

_PER_PEAK = 4
"""In each round. Fewer would be only the very best, many of which are unlisted sites."""

_FEWEST, _MOST = 4000, 20_000
"""Even a few peaks need to be told from thousands of windows; more would mostly add time."""

_MOST_OF_POOL = 0.1
"""Windows beyond this share of a small genome are no longer hard."""

_WINDOWS_AT_A_TIME = 256

type _Judge = Callable[[Array], StretchValues]


def with_hard_negatives(
    windows: TrainingWindows,
    trusted: Array,
    motifs: Sequence[Motif],
    pool: Sequences,
    rng: np.random.Generator,
) -> TrainingWindows:
    """Add the pool's best windows by the first motif, then by words fitted to the `trusted` ones."""
    frame, taken = windows.frame, np.empty(0, np.int64)
    wanted = int(np.clip(_PER_PEAK * windows.is_peak.sum(), _FEWEST, _MOST))
    count = min(wanted, int(_MOST_OF_POOL * len(pool.letters) / frame.length))
    for by_motif in (bool(motifs), False):
        judge: _Judge
        if by_motif:
            judge = partial(_site_odds, Features((motifs[0],), (), None), pool.alphabet)
        else:
            rows = np.append(np.flatnonzero(trusted), np.arange(len(trusted), len(windows.folds)))
            words = WordCounts.of(windows.sequences, frame)
            tables = fit_words(words, rows, windows.is_peak, windows.importance)
            judge = partial(_word_scores, WordTable.rounded(tables.sum(axis=0)))
        starts, scores = _local_maxima(judge, frame, pool.letters)
        fresh = ~np.isin(starts // frame.length, taken // frame.length)
        starts = np.sort(starts[fresh][np.argsort(-scores[fresh], kind="stable")[:count]])
        taken = np.append(taken, starts)
        folds = rng.integers(FOLDS, size=len(starts))
        hard = pool.stretches(starts, starts + frame.length)
        windows += TrainingWindows(frame, hard, np.full(len(starts), Role.EXTRA), folds)
    return windows


def _site_odds(features: Features, alphabet: Alphabet, letters: Array) -> StretchValues:
    return next(features.tracks(Sequences(letters, np.array([0, len(letters)]), alphabet)))


def _word_scores(words: WordTable, letters: Array) -> StretchValues:
    return StretchValues(words.track(letters), words.length)


def _local_maxima(judge: _Judge, frame: Window, letters: Array) -> tuple[Array, Array]:
    """Give the start and score of windows without N that beat those near them."""
    firsts = range(0, len(letters), _WINDOWS_AT_A_TIME * frame.length)
    work = ordered_map(partial(_maxima_in, judge, frame, letters), firsts)
    found = tracked(work, "Finding hard negatives", len(firsts))
    starts, scores = (np.concatenate(part) for part in zip(*found, strict=True))
    padded = np.pad(scores, 1, constant_values=-np.inf)
    best = np.flatnonzero((scores > padded[:-2]) & (scores >= padded[2:]))
    return starts[best], scores[best]


def _maxima_in(judge: _Judge, frame: Window, letters: Array, first: int) -> tuple[Array, Array]:
    """Find the best of each run of `frame.length` windows."""
    part = letters[first : first + (_WINDOWS_AT_A_TIME + 1) * frame.length - 1]
    scores = frame.sliding_sums(judge(part))
    runs = scores[: len(scores) // frame.length * frame.length].reshape(-1, frame.length)
    starts = np.arange(len(runs)) * frame.length + runs.argmax(axis=1)
    gaps = np.flatnonzero(part == N)
    is_whole = gaps.searchsorted(starts) == gaps.searchsorted(starts + frame.length)
    return first + starts, np.where(is_whole, scores[starts], -np.inf)
