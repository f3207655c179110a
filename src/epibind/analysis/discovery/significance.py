"""Whether a motif sets peaks apart from negatives, beyond what their composition does."""

from typing import NamedTuple

import numpy as np
lazy from scipy.special import ndtr

from epibind.analysis.discovery.examples import TwoSets
from epibind.analysis.discovery.objective import likely_windows
from epibind.analysis.discovery.training import Fit
from epibind.analysis.enrichment.regression import SetRegression
from epibind.genome.alphabet import C, G, N
from epibind.genome.background import count_cpgs
from epibind.genome.sequences import Sequences
from epibind.runtime.jit import Array
from epibind.stats.enrichment import LEAST_P_VALUE, fisher_p_value


class Enrichment(NamedTuple):
    peaks_with_site: int
    peaks: int
    negatives_with_site: int
    negatives: int

    @property
    def p_value(self) -> float:
        return fisher_p_value(*self)

    @property
    def peak_share(self) -> float:
        return self.peaks_with_site / self.peaks

    @property
    def negative_share(self) -> float:
        return self.negatives_with_site / self.negatives

    @property
    def added_share(self) -> float:
        return self.peak_share - self.negative_share


class EnrichmentTest:
    """A logistic regression of the set on each sequence's evidence for a site.

    The evidence sums the odds of all windows under the position prior. So it needs no threshold,
    and a match near the summit counts for more. GC, CpG and length are allowed for.
    """

    def __init__(self, sets: TwoSets) -> None:
        shorter, longer = sorted(np.median(part.sequences.lengths) for part in sets)
        # Were length alone to tell the sets apart, it would leave the motif nothing to explain.
        if longer > 1.05 * shorter:
            sets = sets.changed(lambda part: part.around_anchors(int(shorter) // 2))
        self._blocks = [block for part in sets for block in part.blocks]
        covariates = np.vstack([_covariates(part.sequences) for part in sets])
        self._regression = SetRegression(covariates, len(sets.peaks))

    def z_score(self, fit: Fit) -> float:
        """Give the signed root of the likelihood-ratio statistic."""
        odds = np.concatenate(
            [
                np.bincount(block.owners, np.exp2(block.bits), len(block.bounds) - 1)
                for block in likely_windows(self._blocks, fit.scorer, fit.prior)
            ]
        )
        return self._regression.z_score(np.log1p(np.exp(fit.site_rate) * odds))


def p_value_of(z_score: float, tests: int) -> float:
    """Give the one-sided p-value, corrected for `tests` tests by Bonferroni's rule."""
    return float(np.clip(tests * ndtr(-z_score), LEAST_P_VALUE, 1))


def _covariates(sequences: Sequences) -> Array:
    known = sequences.composition[:, :N].sum(axis=1) + 1
    gc = sequences.composition[:, [C, G]].sum(axis=1) / known
    cpg = count_cpgs(sequences) / known
    return np.column_stack([gc, gc**2, cpg, np.sqrt(cpg), np.log(known)])
