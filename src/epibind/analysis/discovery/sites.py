"""Each sequence's likeliest site under a fit, and what can be done with such sites."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from epibind.analysis.discovery.examples import Examples, TwoSets
from epibind.analysis.discovery.objective import likely_windows
from epibind.analysis.discovery.significance import Enrichment
from epibind.analysis.discovery.threshold import clearest_excess
from epibind.analysis.discovery.training import Fit
from epibind.genome.alphabet import UNMETHYLATED, N
from epibind.genome.sequences import Sequences
from epibind.motifs.motif import Motif, column_bits, count_letters
from epibind.motifs.scoring import Scorer
from epibind.runtime.jit import Array

_WEAK_QUANTILE = 0.02
"""The very weakest sites owe their place to the position prior, and would erase too much."""

_ROUNDING_BITS = 1e-3
"""A scan sums in single precision, and would otherwise miss the very word that set its threshold."""


class SiteProfile(NamedTuple):
    """The letters of aligned sites, and the composition of the DNA around them."""

    counts: Array
    composition: Array

    @property
    def frequencies(self) -> Array:
        counts = self.counts + self.composition
        return counts / counts.sum(axis=1, keepdims=True)

    @property
    def odds(self) -> Array:
        return self.frequencies / self.composition

    @property
    def noise(self) -> Array:
        """Give twice the bits that a column of as many random letters shows on average."""
        return 3 / np.log(2) / (self.counts.sum(axis=1) + 1)

    @property
    def bits(self) -> Array:
        return column_bits(self.frequencies, self.composition) - self.noise


@dataclass(frozen=True, eq=False)
class Sites:
    sequences: Sequences
    width: int
    rows: Array
    starts: Array
    reverse: Array
    evidence: Array
    """Log2 of the site's odds times its position's prior; -inf if the sequence has no window."""
    room: int = 0

    @classmethod
    def likeliest(cls, fit: Fit, examples: Examples) -> Self:
        """Take each sequence's likeliest site under the position prior."""
        count, first = len(examples), 0
        starts, reverse = np.zeros(count, np.int64), np.zeros(count, bool)
        evidence = np.full(count, -np.inf)
        for block in likely_windows(examples.blocks, fit.scorer, fit.prior, keep=1):
            rows = first + block.owners
            starts[rows], reverse[rows], evidence[rows] = block.starts, block.reverse, block.bits
            first += len(block.bounds) - 1
        return cls(
            sequences=examples.sequences,
            width=fit.family.width,
            rows=np.arange(count),
            starts=starts,
            reverse=reverse,
            evidence=evidence,
            room=examples.room,
        )

    @classmethod
    def best_scoring(cls, scorer: Scorer, examples: Examples) -> Self:
        """Take each sequence's best match, wherever it lies. Its evidence is its score."""
        best = scorer.best_sites(examples.sequences)
        return cls(examples.sequences, scorer.width, np.arange(len(examples)), *best, examples.room)

    def __len__(self) -> int:
        return len(self.rows)

    def at_least(self, threshold: float) -> Self:
        return self.take((self.evidence >= threshold) & np.isfinite(self.evidence))

    def take(self, kept: Array) -> Self:
        fields = ("rows", "starts", "reverse", "evidence")
        return replace(self, **{name: getattr(self, name)[kept] for name in fields})

    def letters(self, margin: int = 0) -> Array:
        """Give a row per site along its own strand, with `margin` more letters on each side."""
        starts, width = self.starts - margin, self.width + 2 * margin
        return self.sequences.windows(self.rows, starts, self.reverse, width)

    def plain_letters(self, margin: int = 0) -> Array:
        """Give `letters` without methylation, and with N where a site overhangs its read."""
        letters = UNMETHYLATED[self.letters(margin)]
        if self.room:
            columns = np.arange(-margin, self.width + margin)
            at = self.starts[:, None] + np.where(self.reverse[:, None], columns[::-1], columns)
            ends = self.sequences.lengths[self.rows, None] - self.room
            letters[(at < self.room) | (at >= ends)] = N
        return letters

    def places(self, columns: range) -> Array:
        """Give where these columns of the sites lie in the sequences' letters."""
        starts = self.sequences.starts[self.rows] + self.starts
        return _places(self.sequences, starts, self.reverse, self.width, columns)

    def profile(self, margin: int) -> SiteProfile:
        """Count the plain letters of the sites, and of `margin` columns on each side."""
        counts = count_letters(self.plain_letters(margin), 4)
        outer = counts[: margin // 2].sum(axis=0) + counts[-margin // 2 :].sum(axis=0) + 1
        if self.room:  # a read ends before the outer columns
            outer = counts[:margin].sum(axis=0) + counts[-margin:].sum(axis=0) + 1
        return SiteProfile(counts, (outer + outer[::-1]) / (2 * outer.sum()))

    @cached_property
    def outline(self) -> Motif:
        """Give a nameless plain PWM of these sites."""
        return Motif.from_counts("", "", count_letters(self.plain_letters(), 4) + 1e-9)


class Excess(NamedTuple):
    """The peaks' sites above the threshold that best tells them from the negatives."""

    sites: Sites
    z_score: float
    counts: Enrichment

    @classmethod
    def of(cls, fit: Fit, sets: TwoSets) -> Self:
        best, by_chance = (Sites.likeliest(fit, part) for part in sets)
        threshold, z_score = clearest_excess(best.evidence, by_chance.evidence)
        sites, false_sites = best.at_least(threshold), by_chance.at_least(threshold)
        counts = Enrichment(len(sites), len(best), len(false_sites), len(by_chance))
        return cls(sites, z_score, counts)


@dataclass(frozen=True, eq=False)
class Eraser:
    """Some columns of every match to a motif, to be hidden from the motifs that come after it."""

    scorer: Scorer
    least_score: float
    columns: range

    @classmethod
    def of(cls, fit: Fit, sites: Sites, reach: int = 0) -> Self:
        """Take the core, and `reach` letters each side, of matches as good as the weaker sites."""
        least = float(np.quantile(fit.scorer.score_sites(sites.letters()), _WEAK_QUANTILE))
        core = sites.outline.core
        return cls(fit.scorer, least - _ROUNDING_BITS, range(core.start - reach, core.stop + reach))

    def places(self, examples: Examples) -> Array:
        starts, reverse = self.scorer.matches(examples.sequences, self.least_score)
        return _places(examples.sequences, starts, reverse, self.scorer.width, self.columns)


def _places(
    sequences: Sequences, starts: Array, reverse: Array, width: int, columns: range
) -> Array:
    firsts = starts + np.where(reverse, width - columns.stop, columns.start)
    rows = np.searchsorted(sequences.bounds, starts, side="right")[:, None]
    places = firsts[:, None] + np.arange(len(columns))
    return places.clip(sequences.bounds[rows - 1], sequences.bounds[rows] - 1).ravel()
