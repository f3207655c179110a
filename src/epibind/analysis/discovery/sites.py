"""Each sequence's likeliest site under a fit, and what can be done with such sites."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from epibind.analysis.discovery.examples import Examples
from epibind.analysis.discovery.objective import find_candidates
from epibind.analysis.discovery.training import Fit
from epibind.genome.alphabet import UNMETHYLATED, N
from epibind.genome.sequences import Sequences
from epibind.motifs.motif import Motif, column_bits, count_letters
from epibind.motifs.scoring import Scorer
from epibind.runtime.jit import Array
from epibind.stats.enrichment import best_threshold


@dataclass(frozen=True, eq=False)
class Sites:
    sequences: Sequences
    width: int
    rows: Array
    starts: Array
    reverse: Array
    evidence: Array
    """Log2 of the site's odds times its position's prior; -inf if the sequence has no window."""

    @classmethod
    def likeliest(cls, fit: Fit, examples: Examples) -> Self:
        windows = likeliest_windows(fit, examples.blocks)
        return cls(examples.sequences, fit.family.width, np.arange(len(examples)), *windows)

    def __len__(self) -> int:
        return len(self.rows)

    def at_least(self, threshold: float) -> Self:
        return self.take((self.evidence >= threshold) & np.isfinite(self.evidence))

    def take(self, kept: Array) -> Self:
        fields = ("rows", "starts", "reverse", "evidence")
        return replace(self, **{name: getattr(self, name)[kept] for name in fields})

    def letters(self, margin: int = 0) -> Array:
        """One row per site along its own strand, with `margin` more letters on each side."""
        starts, width = self.starts - margin, self.width + 2 * margin
        return self.sequences.windows(self.rows, starts, self.reverse, width)

    def core_places(self) -> Array:
        """Where the sites' cores lie in the sequences' letters."""
        starts = self.sequences.starts[self.rows] + self.starts
        return _places(self.sequences, starts, self.reverse, self.width, self.outline.core)

    def profile(self, margin: int) -> tuple[Array, Array]:
        """By column, plain letter frequencies and bits beyond chance over the outermost columns."""
        counts = count_letters(UNMETHYLATED[self.letters(margin)], 4) + 0.25
        outer = counts[: margin // 2].sum(axis=0) + counts[-margin // 2 :].sum(axis=0)
        totals = counts.sum(axis=1)
        frequencies = counts / totals[:, None]
        # Twice the bits that a column of that many random letters shows on average.
        return frequencies, column_bits(frequencies, outer / outer.sum()) - 3 / np.log(2) / totals

    @cached_property
    def outline(self) -> Motif:
        """A nameless plain PWM of these sites."""
        return Motif.from_counts("", "", count_letters(UNMETHYLATED[self.letters()], 4))


def likeliest_windows(fit: Fit, blocks: list[Examples]) -> tuple[Array, Array, Array]:
    """Each sequence's start, strand and evidence."""
    count, first = sum(map(len, blocks)), 0
    starts, reverse, evidence = (
        np.zeros(count, np.int64),
        np.zeros(count, bool),
        np.full(count, -np.inf),
    )
    for block in find_candidates(blocks, fit.scorer, fit.prior, keep=1):
        rows = first + block.owners
        starts[rows], reverse[rows], evidence[rows] = block.starts, block.reverse, block.bits
        first += len(block.examples)
    return starts, reverse, evidence


def call_sites(fit: Fit, peaks: Examples, negatives: Examples) -> tuple[Sites, float]:
    """The peaks' sites above the threshold that best tells them from the negatives."""
    sites = Sites.likeliest(fit, peaks)
    threshold = best_threshold(sites.evidence, Sites.likeliest(fit, negatives).evidence)
    return sites.at_least(threshold), threshold


def covered_letters(
    examples: Examples, scorer: Scorer, least_score: float, columns: range
) -> Array:
    """The places in the examples' letters that the given columns of any match cover."""
    starts, reverse = scorer.matches(examples.sequences, least_score)
    return _places(examples.sequences, starts, reverse, scorer.width, columns)


def _places(
    sequences: Sequences, starts: Array, reverse: Array, width: int, columns: range
) -> Array:
    firsts = starts + np.where(reverse, width - columns.stop, columns.start)
    places = (firsts[:, None] + np.arange(len(columns))).clip(0, len(sequences.letters) - 1).ravel()
    return places[sequences.letters[places] != N]
