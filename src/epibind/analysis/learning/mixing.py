"""Weigh words, motifs, composition and methylation against one another."""

from dataclasses import replace
from functools import partial

import numpy as np

from epibind.analysis.learning.examples import Role, TrainingWindows
from epibind.genome.alphabet import METHYL
from epibind.genome.sequences import Sequences
from epibind.motifs.motif import Motif
from epibind.motifs.sequence_model.features import Features
from epibind.motifs.sequence_model.model import BLOCK
from epibind.motifs.sequence_model.window import Window
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.stats.logistic import fit_logistic, log_odds

_FLOOR_QUANTILE = 0.8
_RIDGE = 1.0


def measure(windows: TrainingWindows, motifs: tuple[Motif, ...]) -> tuple[Features, Array]:
    """Choose the features' constants, and give the features of every window."""
    usual_level = None
    if windows.sequences.alphabet == METHYL:
        levels = windows.sequences.cpgs()[1]
        usual_level = float(np.nanmean(levels)) if np.isfinite(levels).any() else 0.5
    features = Features(motifs, (), usual_level)
    blocks = (block for _, block in windows.sequences.blocks(BLOCK))
    sums = np.hstack(list(ordered_map(partial(_sums, features, windows.frame), blocks)))
    unbound = sums[: len(motifs), windows.roles == Role.NEGATIVE]
    floors = np.quantile(unbound, _FLOOR_QUANTILE, axis=1).clip(1e-6)
    features = replace(features, floors=tuple(floors.tolist()))
    return features, features.columns(list(sums))


def _sums(features: Features, frame: Window, block: Sequences) -> Array:
    spans = block.starts, block.lengths
    return np.array([frame.sums(track, *spans) for track in features.tracks(block)])


def fit_mix(
    columns: Array, allowed: Array, is_evidence: Array, windows: TrainingWindows, rows: Array
) -> Array:
    """Fit an intercept and a weight for each `allowed` column to the given rows.

    A column that `is_evidence` of binding, but would count against it, gets no weight.
    The result is calibrated for equally many peaks and ordinary negatives.
    """
    columns, is_peak, roles = columns[rows], windows.is_peak[rows], windows.roles[rows]
    importance, kept = windows.importance[rows], allowed.copy()
    while True:
        weights = np.zeros(len(kept) + 1)
        weights[np.append(True, kept)] = fit_logistic(
            columns[:, kept], is_peak, np.full(kept.sum(), _RIDGE), importance
        )
        strengths = weights[1:] * columns.std(axis=0) * is_evidence
        if strengths.min() >= 0:
            break
        kept[strengths.argmin()] = False
    if (ordinary := roles != Role.EXTRA).all():
        return weights
    scores, is_peak = log_odds(columns[ordinary], weights), is_peak[ordinary]
    balance = np.where(is_peak, 1, is_peak.sum() / (~is_peak).sum())
    shift, scale = fit_logistic(scores[:, None], is_peak, np.array([_RIDGE]), balance)
    weights *= max(scale, 0)
    weights[0] += shift
    return weights
