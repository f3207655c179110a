"""P-values that allow for the search: it is repeated without the sequences that then test it."""

from typing import NamedTuple

import numpy as np

from epibind.discovery.contrast.pair import Pair
from epibind.discovery.contrast.search import Found, find_matrices
from epibind.discovery.contrast.settings import ContrastSettings
from epibind.discovery.significance import Enrichment
from epibind.motifs.comparison import Library
from epibind.motifs.motif import Motif
from epibind.runtime.jit import Array
from epibind.stats.curves import Curve
from epibind.stats.enrichment import best_threshold

FOLDS = 3


class Outcome(NamedTuple):
    enrichment: Enrichment
    curve: Curve
    p_value: float
    found_again: bool


class HeldOutTest:
    def __init__(self, pair: Pair, held_out: list[Array], settings: ContrastSettings) -> None:
        training = pair.take(*(~mask for mask in held_out))
        matrices = find_matrices(training, settings, training=True)
        training, test = training.sampled().equally_long(), pair.take(*held_out).equally_long()
        chance = Curve.of(*(np.zeros(len(part)) for part in test))
        self._missed = Outcome(Enrichment(0, len(test[0]), 0, len(test[1])), chance, 1.0, False)
        self._outcomes: dict[Motif, Outcome] = {}
        for found in matrices:
            threshold = best_threshold(*_best_scores(found, training))
            ours, theirs = _best_scores(found, test)
            hits, false_hits = (int((scores >= threshold).sum()) for scores in (ours, theirs))
            enrichment = Enrichment(hits, len(ours), false_hits, len(theirs))
            # A reported motif has seen the test, and picks among these: hence Bonferroni's factor.
            p_value = min(enrichment.p_value * len(matrices), 1.0)
            motif = Motif("", "", found.scorer.model, found.matrix)
            self._outcomes[motif] = Outcome(enrichment, Curve.of(ours, theirs), p_value, True)
            training, test = found.erased_from(training), found.erased_from(test)

    def claim(self, matrix: Array) -> Outcome:
        """The outcome of the first training motif like this one. Each is given out once."""
        alike = [match.motif for match in Library(list(self._outcomes)).matches(matrix)]
        first = next((motif for motif in self._outcomes if motif in alike), None)
        return self._missed if first is None else self._outcomes.pop(first)


def _best_scores(found: Found, pair: Pair) -> list[Array]:
    return [np.maximum(found.scorer.best_sites(part).score, -1000) for part in pair]
