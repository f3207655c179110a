"""P-values that allow for the search, and for GC content, CpG content and length."""

from typing import NamedTuple

import numpy as np
lazy from scipy.special import log_ndtr

from epibind.analysis.contrast.pair import Pair
from epibind.analysis.contrast.search import Found
from epibind.analysis.discovery.significance import Enrichment
from epibind.analysis.enrichment.regression import SetRegression
from epibind.analysis.enrichment.strata import composition_features
from epibind.genome.sequences import Sequences
from epibind.motifs.comparison import Library
from epibind.motifs.motif import Motif
from epibind.runtime.jit import Array
from epibind.stats.curves import Curve
from epibind.stats.enrichment import LEAST_P_VALUE, fisher_p_value

FOLDS = 3
"""A third is held out: less would leave the test no power in a set of a hundred."""

_CHOICES_PER_COLUMN = 15
"""A search is charged as if it had tried every word of IUPAC codes."""


class Outcome(NamedTuple):
    enrichment: Enrichment
    curve: Curve
    p_value: float
    found_again: bool
    """Whether the search of the training part met it, so that held-out sequences could test it."""


class HeldOutTest:
    """Tests the motifs of a search that saw only the other sequences, each on what is left."""

    def __init__(self, trained: list[Found], held_out: Pair, sites: str) -> None:
        self._outcomes: dict[Motif, Outcome] = {}
        # A reported motif has seen these sequences, and picks among the outcomes.
        tests = np.log(max(len(trained), 1))
        for found in trained:
            motif = Motif("", "", found.scorer.model, found.matrix)
            self._outcomes[motif] = _outcome(found, held_out, sites, tests, found_again=True)
            held_out = found.erased_from(held_out)

    def claim(self, matrix: Array) -> Outcome | None:
        """Give the outcome of the first training motif like this one. Each is given out once."""
        alike = [match.motif for match in Library(list(self._outcomes)).matches(matrix)]
        first = next((motif for motif in self._outcomes if motif in alike), None)
        return None if first is None else self._outcomes.pop(first)


def searched_outcome(found: Found, pair: Pair, sites: str) -> Outcome:
    """Test a motif on the sequences that it was found in, at the price of the whole search."""
    tests = found.scorer.width * np.log(_CHOICES_PER_COLUMN)
    return _outcome(found, pair, sites, tests, found_again=False)


def _outcome(found: Found, pair: Pair, sites: str, log_tests: float, found_again: bool) -> Outcome:
    best = [found.scorer.best_sites(part).score for part in pair]
    hits, false_hits = (int((scores >= found.threshold).sum()) for scores in best)
    loads = np.concatenate([_loads(found, part, sites) for part in pair])
    covariates = np.vstack([composition_features(part) for part in pair])
    log_p = excess_log_p_value(loads, covariates, len(pair.foreground))
    return Outcome(
        enrichment=Enrichment(hits, len(pair.foreground), false_hits, len(pair.background)),
        curve=Curve.of(*best),
        p_value=max(float(np.exp(min(log_p + log_tests, 0))), LEAST_P_VALUE),
        found_again=found_again,
    )


def _loads(found: Found, sequences: Sequences, sites: str) -> Array:
    """Sum each sequence's sites, weighed by their scores. The root tempers a repeat."""
    pool = np.add if sites == "any" else np.maximum
    loads = []
    for _, block in sequences.blocks():
        odds = np.exp2(found.window_scores(block.letters) - found.threshold)
        loads.append(pool.reduceat(np.log1p(odds), block.starts))
    return np.sqrt(np.concatenate(loads), dtype=float)


def excess_log_p_value(values: Array, covariates: Array, ours: int) -> float:
    """Test whether the first `ours` values are higher, by the likelihood ratio of two regressions."""
    log_p = log_ndtr(-SetRegression(covariates, ours).z_score(values))
    perfectly_apart = fisher_p_value(ours, ours, 0, len(values) - ours)
    return max(
        float(log_p), np.log(perfectly_apart) if perfectly_apart > LEAST_P_VALUE else -np.inf
    )
