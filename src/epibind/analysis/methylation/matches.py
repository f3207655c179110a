"""A motif's matches inside and outside the peaks, found without regard to their methylation."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from epibind.genome.intervals import on_one_axis, overlaps_any
from epibind.genome.methylome import MethylatedGenome
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences
from epibind.genome.shuffle import shuffle_dinucleotides
from epibind.genome.source import Genome
from epibind.genome.tiles import tiles, whole_contigs
from epibind.motifs.scanning.overlaps import best_of_overlapping
from epibind.motifs.scoring import Scorer
from epibind.runtime.jit import Array
from epibind.stats.folds import evenly_spaced

_BLOCK = 50_000
_SAMPLE_PER_PEAK_LETTER = 10
_SAMPLE_LETTERS = (30_000_000, 100_000_000)
"""At least 1% of a mammal's genome, which holds hundreds of even a rare motif's strong matches."""

_CLEARANCE = 100
"""A match this near a peak's window may be the one that is bound."""

_SHUFFLED_PEAKS = 3000
"""Enough to give the share of chance matches to about 1%."""

_MOST_BOUND = 20_000
"""More would not narrow any interval much."""

_UNBOUND = (300, 40_000)
"""Fewer unbound matches call for weaker ones; more would not narrow any interval much."""

_WEAKER_BY = (0, 4, 8)
"""Bits. Each step lets in about one more mismatch."""


@dataclass(frozen=True, eq=False)
class Matches:
    """Windows of some regions."""

    regions: Regions
    width: int
    rows: Array
    starts: Array
    reverse: Array
    scores: Array
    weights: Array
    """How many of the genome's matches each stands for."""

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, kept: Array) -> Self:
        fields = ("rows", "starts", "reverse", "scores", "weights")
        return replace(self, **{name: getattr(self, name)[kept] for name in fields})

    @cached_property
    def letters(self) -> Array:
        return self.regions.sequences.windows(self.rows, self.starts, self.reverse, self.width)

    def windows(self, margin: int = 0) -> pl.DataFrame:
        start = pl.col("start") + self.starts
        return self.regions.table.select("chrom", "start")[self.rows].select(
            "chrom", start=start - margin, end=start + self.width + margin
        )

    def thinned(self, most: int) -> Self:
        """Keep the strongest half of `most`, which are the rarest, and a sample of the others."""
        if len(self) <= most:
            return self
        strong, weak = np.split(np.argsort(-self.scores, kind="stable"), [most // 2])
        sampled = np.sort(weak)[evenly_spaced(len(weak), most // 2)]
        weights = self.weights.copy()
        weights[sampled] *= len(weak) / len(sampled)
        return replace(self, weights=weights).take(np.union1d(strong, sampled))


@dataclass(frozen=True, eq=False)
class MatchFinder:
    peaks: Regions
    background: Regions | None = None
    """Where to look for unbound matches, in place of a sample of the peaks' genome."""

    def find(self, scorer: Scorer) -> tuple[Matches, Matches | None]:
        """Give each peak's best match if it is good, and as good matches from elsewhere."""
        best = scorer.best_sites(self.peaks.sequences)
        least = _least_score(best.score, scorer.best_sites(self._shuffles).score)
        rows = np.arange(len(self.peaks))
        bound = Matches(self.peaks, scorer.width, rows, *best, weights=np.ones(len(rows)))
        bound = bound.take(np.isfinite(best.score) & (best.score >= least))
        bound = _distinct(bound).thinned(_MOST_BOUND)
        if self._elsewhere is None:
            return bound, None
        for allowance in _WEAKER_BY:
            if len(unbound := self._unbound(scorer, least - allowance)) >= _UNBOUND[0]:
                break
        if len(unbound) < _UNBOUND[0] and self.peaks.genome is None:
            return bound, None  # the bound sites' flanks say more than so small a background
        return bound, unbound.thinned(_UNBOUND[1])

    def _unbound(self, scorer: Scorer, least: float) -> Matches:
        assert self._elsewhere is not None
        regions, weight = self._elsewhere
        sequences = regions.sequences
        places, reverse = scorer.matches(sequences, least)
        rows = np.searchsorted(sequences.bounds, places, side="right") - 1
        starts = places - sequences.starts[rows]
        scores = scorer.score_at(sequences, rows, starts, reverse)
        found = Matches(
            regions, scorer.width, rows, starts, reverse, scores, np.full(len(rows), weight)
        )
        found = found.take(best_of_overlapping(places, scores, scorer.width))
        if self.peaks.genome is None:
            return found
        return found.take(~overlaps_any(found.windows(_CLEARANCE), self.peaks.table))

    @cached_property
    def _shuffles(self) -> Sequences:
        some = self.peaks.sequences.take(evenly_spaced(len(self.peaks), _SHUFFLED_PEAKS))
        return shuffle_dinucleotides(some.unmethylated(), np.random.default_rng(0))

    @cached_property
    def _elsewhere(self) -> tuple[Regions, float] | None:
        """The sequences that unbound matches come from, and how much of the genome each is."""
        if self.background is not None:
            return self.background, 1.0
        if self.peaks.genome is None:
            return None
        wanted = _SAMPLE_PER_PEAK_LETTER * len(self.peaks.sequences.letters)
        return sample_measured(self.peaks.genome, self.peaks.table, wanted)


def sample_measured(genome: Genome, peaks: pl.DataFrame, letters: int) -> tuple[Regions, float]:
    """Sample the peaks' contigs where methylation is measured. Also give 1 over the share taken."""
    contigs = peaks["chrom"].unique(maintain_order=True)
    lengths = {chrom: genome.lengths[chrom] for chrom in contigs}
    blocks = tiles(whole_contigs(lengths), _BLOCK).drop("limit")
    source = genome
    if isinstance(genome, MethylatedGenome):
        blocks, source = blocks.filter(genome.methylome.covers(blocks)), genome.plain
    sizes = (blocks["end"] - blocks["start"]).to_numpy()
    count = len(blocks) * np.clip(letters, *_SAMPLE_LETTERS) / max(sizes.sum(), 1)
    chosen = blocks[evenly_spaced(len(blocks), int(np.ceil(count)))]
    sample = replace(Regions.from_windows(chosen, source, "Sampling the genome"), genome=genome)
    return sample, len(blocks) / max(len(chosen), 1)


def _least_score(in_peaks: Array, in_shuffles: Array) -> float:
    """Find the score above which a peak's best match is likelier real than chance."""
    scores = np.sort(in_peaks[np.isfinite(in_peaks)])
    if not len(scores):
        return np.inf
    share = (len(scores) - np.searchsorted(scores, scores)) / len(in_peaks)
    by_chance = 1 - np.searchsorted(np.sort(in_shuffles), scores) / len(in_shuffles)
    return float(scores[np.argmax(share - 2 * by_chance)])


def _distinct(matches: Matches) -> Matches:
    """Count a site once, however many peaks hold it."""
    if matches.regions.genome is None:
        keys = matches.regions.groups[matches.rows]
    else:
        ((keys, _),) = on_one_axis(matches.windows())
    return matches.take(np.sort(np.unique(keys, return_index=True)[1]))
