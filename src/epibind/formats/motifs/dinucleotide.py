"""HOCOMOCO's dinucleotide matrices: a row per pair of neighbours, a column for AA, AC ... TT."""

from dataclasses import replace

import numpy as np

from epibind.formats.motifs.matrix import ASSUMED_SITES, Matrix
from epibind.motifs.models import MarkovModel
from epibind.motifs.motif import PSEUDOCOUNT_SHARE, Motif
from epibind.runtime.jit import Array


def dinucleotide_motif(matrix: Matrix, values: Array) -> Motif:
    """A Markov model of order 1."""
    pairs = values.reshape(-1, 4, 4)
    if values.min() < 0:
        pairs = _chain_of_log_odds(pairs)
    plain = matrix.motif(np.vstack([pairs[0].sum(axis=1), pairs.sum(axis=1)]))
    totals = pairs.sum(axis=(1, 2), keepdims=True)
    if totals.max() > 1.5 or pairs.min() == 0:
        counts = pairs * (1 if totals.max() > 1.5 else ASSUMED_SITES)
        pairs = counts + np.maximum(PSEUDOCOUNT_SHARE * totals, 1) / 16
    weights = np.concatenate([np.tile(pairs[0].sum(axis=1), (1, 4, 1)), pairs])
    return replace(plain, model=MarkovModel(weights / weights.sum(axis=2, keepdims=True)))


def _chain_of_log_odds(scores: Array) -> Array:
    """Each pair's probabilities, in the model whose log odds are the scores' sum plus a constant."""
    odds = np.exp((scores - scores.max(axis=(1, 2), keepdims=True)).clip(-50))
    before, after = [np.ones(4)], [np.ones(4)]
    for forward, backward in zip(odds[:-1], odds[:0:-1], strict=True):
        before.append((weights := before[-1] @ forward) / weights.sum())
        after.append((weights := backward @ after[-1]) / weights.sum())
    pairs = np.array(before)[:, :, None] * odds * np.array(after)[::-1, None, :]
    return pairs / pairs.sum(axis=(1, 2), keepdims=True)
