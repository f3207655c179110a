"""Choose how much sequence a model sees, and how much it favours the centre."""

import numpy as np

from epibind.analysis.learning.examples import Centred, Role, TrainingWindows
from epibind.analysis.learning.settings import LONGEST_MODEL_WINDOW
from epibind.analysis.learning.training import DECAY
from epibind.analysis.learning.word_fit import WordCounts, fit_words
from epibind.genome.regions import PEAK_LENGTH, Regions
from epibind.genome.shuffle import shuffle_dinucleotides
from epibind.motifs.sequence_model.window import Window
from epibind.stats.curves import Curve
from epibind.stats.folds import assign_folds, evenly_spaced

_TRIAL_PEAKS = 3000
_SHORTEST = 50
"""Reads are scored whole, with whatever flanks they are later given."""


def choose_frame(
    peaks: Regions, length: int | None, flanks: int, rng: np.random.Generator
) -> Window:
    """Centre the model on the summits. Long peaks without any are tried both centred and whole.

    `flanks` is the number of constant letters that will be added to each.
    """
    typical = int(np.quantile(peaks.sequences.lengths, 0.9)) + flanks
    centred = Window(length or int(np.clip(typical, _SHORTEST, PEAK_LENGTH)), DECAY)
    whole = Window(length or min(typical, LONGEST_MODEL_WINDOW), 1.0)
    if whole.length < PEAK_LENGTH or peaks.table["anchor"].null_count() < len(peaks) / 2:
        return centred
    some = peaks.take(evenly_spaced(len(peaks), _TRIAL_PEAKS))
    bound = Centred(some.sequences, some.anchors, assign_folds(some.groups, 2, rng))
    unbound = bound._replace(sequences=shuffle_dinucleotides(some.sequences, rng))

    def held_out_auroc(frame: Window) -> float:
        windows = TrainingWindows.of(frame, bound, Role.PEAK)
        windows += TrainingWindows.of(frame, unbound, Role.NEGATIVE)
        words, is_peak = WordCounts.of(windows.sequences, frame), windows.is_peak
        trained, tested = (np.flatnonzero(windows.folds == half) for half in (0, 1))
        table = fit_words(words, trained, is_peak, windows.importance).sum(axis=0)
        return Curve.labelled(words.scores(table, tested), is_peak[tested]).auroc

    return max(centred, whole, key=held_out_auroc)
