"""P-values that allow for the search: it is repeated without the sequences that then test it."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from epibind.analysis.contrast.pair import Pair
from epibind.analysis.contrast.search import Found, find_matrices
from epibind.analysis.contrast.settings import ContrastSettings
from epibind.analysis.discovery.significance import Enrichment
from epibind.genome.sequences import Sequences
from epibind.motifs.comparison import Library
from epibind.motifs.motif import Motif
from epibind.runtime.jit import Array
from epibind.stats.curves import Curve
from epibind.stats.enrichment import fisher_p_value
from epibind.stats.logistic import fit_logistic, log_odds

FOLDS = 3
_RIDGE = 0.3


class Outcome(NamedTuple):
    enrichment: Enrichment
    curve: Curve
    p_value: float
    found_again: bool


class HeldOutTest:
    def __init__(self, pair: Pair, held_out: list[Array], settings: ContrastSettings) -> None:
        matrices = find_matrices(pair.take(*(~mask for mask in held_out)), settings, training=True)
        test = pair.take(*held_out).equally_long()
        ours, theirs = map(len, test)
        chance = Curve.of(np.zeros(ours), np.zeros(theirs))
        self._missed = Outcome(Enrichment(0, ours, 0, theirs), chance, 1.0, False)
        self._outcomes: dict[Motif, Outcome] = {}
        for found in matrices:
            best = [found.scorer.best_sites(part).score for part in test]
            hits, false_hits = (int((scores >= found.threshold).sum()) for scores in best)
            p_value = excess_p_value(*(_loads(found, part, settings.sites) for part in test))
            self._outcomes[Motif("", "", found.scorer.model, found.matrix)] = Outcome(
                Enrichment(hits, ours, false_hits, theirs),
                Curve.of(*best),
                # A reported motif has seen the test, and picks among these: hence Bonferroni.
                min(p_value * len(matrices), 1.0),
                found_again=True,
            )
            test = found.erased_from(test)

    def claim(self, matrix: Array) -> Outcome:
        """The outcome of the first training motif like this one. Each is given out once."""
        alike = [match.motif for match in Library(list(self._outcomes)).matches(matrix)]
        first = next((motif for motif in self._outcomes if motif in alike), None)
        return self._missed if first is None else self._outcomes.pop(first)


def _loads(found: Found, sequences: Sequences, sites: str) -> Array:
    """Each sequence's sites, weighed by their scores. The root keeps a repeat from dominating."""
    pool = np.add if sites == "any" else np.maximum
    loads = []
    for _, block in sequences.blocks():
        scores = found.scorer.score_windows(block.letters).max(axis=1)
        loads.append(pool.reduceat(np.logaddexp2(0, scores - found.threshold), block.starts))
    return np.sqrt(np.concatenate(loads), dtype=float)


def excess_p_value(ours: Array, theirs: Array) -> float:
    """The one-sided likelihood-ratio test of a logistic regression of the set on the value."""
    values = np.append(ours, theirs)[:, None]
    labels = np.arange(len(values)) < len(ours)
    weights = fit_logistic(values, labels, np.array([_RIDGE]))
    fitted = -np.logaddexp(0, np.where(labels, -1, 1) * log_odds(values, weights)).sum()
    chance = np.log(np.where(labels, labels.mean(), 1 - labels.mean())).sum()
    gain = fitted - chance - _RIDGE * (weights[1] * values.std()) ** 2 / 2
    p_value = ndtr(-np.sign(weights[1]) * np.sqrt(2 * max(gain, 0)))
    # Never below the chance of a perfect separation.
    return max(float(p_value), fisher_p_value(len(ours), len(ours), 0, len(theirs)))
