"""Test each motif's best sites for an excess in the foreground, and group motifs that share it."""

from typing import NamedTuple

import numpy as np
lazy from scipy.special import ndtr

from epibind.analysis.enrichment.library_scan import SITE_P_VALUES, GradedSites
from epibind.analysis.enrichment.strata import Stratified, binomial_tail
from epibind.motifs.comparison import MATCH_SIMILARITY, Library
from epibind.runtime.jit import Array, kernel

CENTRAL_REACH = 30
"""A directly bound site mostly lies within this many bases of its peak's summit."""

_GRADES = len(SITE_P_VALUES)
_USUAL_GRADE = 2
"""Its p-value is that of `scan`, so counts can be compared."""

_TELLING_P_VALUE = 0.01
"""Without this much evidence, the best grade would only be the luckiest."""

_REAL_DNA_SCATTER = {0.003: 0.33, 0.03: 0.26, 0.3: 0.14}
"""By the share of shuffles with a site, the standard deviation over motifs of the log fold that
random windows of the human genome show against their shuffles."""


class Tests(NamedTuple):
    """By motif. Counts are of sequences with a site of at least the `grade`."""

    grade: Array
    foreground: Array
    background: Array
    fold: Array
    p_value: Array
    strength: Array
    """Ranks the motifs whose p-values are too small to hold."""
    centrality: Array
    """The sites near the summit, over those expected there. NaN without summits."""
    centrality_p_value: Array


class SiteTester:
    """A sequence's cell is twice its stratum, plus one in the background; -1 leaves it out."""

    def __init__(
        self,
        sites: GradedSites,
        cells: Array,
        lengths: Array,
        anchors: Array | None,
        *,
        shuffled: bool,
        chosen_grades: Array | None,
    ) -> None:
        self._sites, self._cells, self._shuffled = sites, cells, shuffled
        self._chosen_grades = chosen_grades
        self._cell_count = (cells.max() // 2 + 1) * 2
        self._sizes = np.bincount(cells[cells >= 0], minlength=self._cell_count)
        ours = (cells >= 0) & (cells % 2 == 0)
        self._anchors = lengths // 2 if anchors is None else anchors
        self._lengths = lengths[ours]
        self._our_anchors = self._anchors[ours]
        self._has_centre = anchors is not None and np.median(self._lengths) > 3 * CENTRAL_REACH

    def test_all(self, widths: Array) -> Tests:
        return self._test(np.arange(len(widths)), widths, self._sites.grades)

    def _test(self, motifs: Array, widths: Array, grades: Array) -> Tests:
        counts = _count(
            grades, self._sites.centres, motifs, self._cells, self._cell_count, self._anchors
        )
        # Sites of at least each grade; anywhere, and then near the summit.
        counts = counts[:, :0:-1].cumsum(axis=1)[:, ::-1]
        zones = np.stack([counts.sum(axis=2), counts[:, :, 1]], axis=2)[
            :, :, : 1 + self._has_centre
        ]
        ours, theirs = zones[..., ::2], zones[..., 1::2]
        compared = Stratified(ours, theirs, self._sizes[::2], self._sizes[1::2])
        p_values, folds = compared.p_value, compared.fold
        ours, theirs = ours.sum(axis=-1), theirs.sum(axis=-1)
        if self._shuffled:
            p_values = np.maximum(
                p_values, _beyond_real_dna(folds, ours, theirs, int(self._sizes[1::2].sum()))
            )
        strengths = ours * (np.log(folds) - 1 + 1 / folds) * (folds > 1)
        rows, least = np.arange(len(motifs)), p_values.min(axis=2) * p_values[0].size
        if self._chosen_grades is None:
            p_value = least.min(axis=1)
            best = _grade_to_show(strengths.max(axis=2), p_value, (ours + theirs)[:, :, 0])
        else:
            best = self._chosen_grades[motifs] - 1
            p_value = least[rows, best]
        found, centrality = ours[rows, best, 0], np.full((2, len(motifs)), np.nan)
        if self._has_centre:
            centrality = self._centrality(found, ours[rows, best, 1], widths[motifs])
        return Tests(
            grade=best + 1,
            foreground=found,
            background=theirs[rows, best, 0],
            fold=folds[rows, best, 0],
            p_value=np.minimum(p_value, 1),
            strength=strengths.max(axis=(1, 2)),
            centrality=centrality[0],
            centrality_p_value=centrality[1],
        )

    def _centrality(self, sites: Array, central: Array, widths: Array) -> Array:
        """Compare with sites spread evenly over all the places where one would fit."""
        distinct, which = np.unique(widths, return_inverse=True)
        places = np.maximum(self._lengths - distinct[:, None] + 1, 1)
        middle = self._our_anchors - distinct[:, None] // 2
        near = (middle + CENTRAL_REACH + 1).clip(0, places) - (middle - CENTRAL_REACH).clip(
            0, places
        )
        chance = (near.sum(axis=1) / places.sum(axis=1))[which]
        ratio = np.where(sites > 0, central / np.maximum(sites * chance, 1e-9), np.nan)
        return np.array([ratio, binomial_tail(central, sites, chance)])

    def leaders(self, enriched: Array, tests: Tests, library: Library) -> Array:
        """Find each enriched motif's leader, given them best first. The other motifs get -1.

        The best motif leads those like it, and those that are no longer enriched once the sites
        that overlap its own are discounted. The best of the rest then does the same.
        """
        leaders, widths = np.full(len(library.motifs), -1), library.widths
        grades, centres = self._sites.grades.copy(), self._sites.centres
        cut_off = tests.p_value[enriched].max(initial=0)
        while len(enriched):
            leader, rest = enriched[0], enriched[1:]
            alike = library.similarities(library.motifs[leader].frequencies).max(axis=1)
            leaders[leader] = leaders[rest[alike[rest] >= MATCH_SIMILARITY]] = leader
            if not len(rest := rest[leaders[rest] < 0]):
                break
            rows = np.flatnonzero(self._sites.grades[leader])
            cells = np.ix_(rest, rows)
            reach = np.maximum(widths[rest], widths[leader])[:, None] // 2
            grades[cells] *= np.abs(centres[cells] - centres[leader, rows]) > reach
            p_values = self._test(rest, widths, grades).p_value
            # One that was barely enriched must also lose half of its evidence, on a log scale.
            explained = p_values > np.maximum(cut_off, np.sqrt(tests.p_value[rest]))
            leaders[rest[explained]] = leader
            enriched = rest[~explained]
        return leaders


def _grade_to_show(strengths: Array, p_values: Array, sites: Array) -> Array:
    """Index the usual grade, unless another clearly tells the sets apart better."""
    usual = np.where(sites[:, _USUAL_GRADE - 1] > 0, _USUAL_GRADE - 1, 0)
    clearly = strengths.max(axis=1) > 2 * strengths[np.arange(len(usual)), usual]
    return np.where(clearly & (p_values <= _TELLING_P_VALUE), strengths.argmax(axis=1), usual)


def _beyond_real_dna(folds: Array, ours: Array, theirs: Array, shuffles: int) -> Array:
    """Test each fold against the scatter that any real DNA shows about its shuffles."""
    shares, scatters = zip(*_REAL_DNA_SCATTER.items(), strict=True)
    scatter = np.interp(np.log((theirs[:, :, :1] + 0.5) / shuffles), np.log(shares), scatters)
    variance = 1 / (ours + 0.5) + 1 / (theirs + 0.5) + scatter**2
    return np.asarray(ndtr(-np.log(folds) / np.sqrt(variance)))


@kernel
def _count(
    grades: Array, centres: Array, motifs: Array, cells: Array, cell_count: int, anchors: Array
) -> Array:
    """Count sequences by motif, grade, whether the site is central, and cell."""
    counts = np.zeros((len(motifs), _GRADES + 1, 2, cell_count), np.int32)
    for at, motif in enumerate(motifs):
        for row, cell in enumerate(cells):
            if cell >= 0:
                central = abs(centres[motif, row] - anchors[row]) <= CENTRAL_REACH
                counts[at, grades[motif, row], int(central), cell] += 1
    return counts
