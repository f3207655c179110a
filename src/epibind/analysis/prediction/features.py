"""Each bin's features, named kind:detail by the evidence that they come from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epibind.analysis.prediction.bins import BIN, Block
from epibind.analysis.prediction.evidence import Evidence
from epibind.genome.alphabet import C, G, N
from epibind.genome.cuts import Cuts
from epibind.genome.methylome import with_methylome
from epibind.genome.sequences import Sequences
from epibind.genome.source import fetch_windows
from epibind.motifs.scoring import Scorer
from epibind.runtime.jit import Array, kernel
from epibind.stats.ranges import sliding_maxima, sliding_sums

Columns = Iterator[tuple[str, Array]]

WORST_SCORE = -20.0
_SPREADS = np.array([6.0, 25.0])
"""How far summits stray from their site's centre, in bp: as in ChIP-exo, and as in ChIP-seq."""

_NEIGHBOURS = 2
_CLOSED = 0.02
_CENTRE, _SHOULDER = 8, 33


@dataclass(frozen=True, eq=False)
class Tracks:
    """One block's evidence by base."""

    evidence: Evidence
    block: Block

    @cached_property
    def sequences(self) -> Sequences:
        return fetch_windows(
            with_methylome(self.evidence.genome, self.evidence.methylome), self.block.windows
        )

    @cached_property
    def plain(self) -> Array:
        return self.sequences.unmethylated().letters

    @cached_property
    def composition(self) -> Array:
        """By bin: known letters, C and G, and CpGs."""
        return _composition(self.plain)

    @cached_property
    def signal(self) -> Array:
        assert self.evidence.accessibility is not None
        return self.evidence.accessibility.along(self.block.windows).clip(0)

    def motif(self, scorer: Scorer) -> tuple[Array, Array, Array]:
        """By the bin of a site's centre: the best score, its place, and summed odds.

        The sums are plain, and then spread over the bins where the site's summit might fall.
        """
        letters = self.plain if len(scorer.background) == 4 else self.sequences.letters
        return _motif_bins(scorer.score_windows(letters), scorer.width // 2, _spread_table())


def summit_columns(tracks: Tracks, scorers: Mapping[str, Scorer]) -> Columns:
    evidence, rates = tracks.evidence, None
    if evidence.bias is not None and isinstance(evidence.accessibility, Cuts):
        rates = evidence.bias.propensities(tracks.plain, evidence.accessibility.inset)
    for name, scorer in scorers.items():
        best, places, odds = tracks.motif(scorer)
        logs = np.log2(odds + 2**WORST_SCORE)
        near = np.log2(sliding_sums(odds[0], _NEIGHBOURS) + 2**WORST_SCORE)
        yield f"{name}:best", best
        yield f"{name}:sharp", logs[1]
        yield f"{name}:broad", logs[2]
        yield f"{name}:share", logs[2] - near
        yield f"{name}:cluster", np.log2(sliding_sums(np.sqrt(odds[0]), 10) + 1)
        if rates is not None:
            yield f"footprint:{name}", _protection(tracks.signal, rates, places)
    yield from _sequence_columns(tracks.composition)
    if evidence.accessibility is not None:
        yield from _accessibility_columns(
            tracks.signal.reshape(-1, BIN).mean(axis=1) / evidence.open_level
        )
    if evidence.methylome is not None:
        yield from _methylation_columns(tracks)


def _sequence_columns(composition: Array) -> Columns:
    for reach in (1, 10):
        known, strong, cpgs = (sliding_sums(own, reach) for own in composition)
        yield f"sequence:gc{reach}", (strong + 0.5) / (known + 1)
        yield f"sequence:cpg{reach}", np.sqrt(cpgs / (known + 1))


def _accessibility_columns(means: Array) -> Columns:
    logs = {
        reach: np.log2(sliding_sums(means, reach) / (2 * reach + 1) + _CLOSED)
        for reach in (0, 1, 3, 10, 30)
    }
    for reach in (1, 3, 10, 30):
        yield f"accessibility:mean{reach}", logs[reach]
    yield "accessibility:own", logs[0] - logs[1]
    yield "accessibility:summit", logs[1] - sliding_maxima(logs[1], 5)
    sides = np.array([np.roll(logs[1], step) for step in (-2, 2)])
    yield "accessibility:lower_side", sides.min(axis=0)
    yield "accessibility:higher_side", sides.max(axis=0)


def _methylation_columns(tracks: Tracks) -> Columns:
    methylome, block = tracks.evidence.methylome, tracks.block
    assert methylome is not None
    counts, sums = np.zeros((2, block.bounds[-1]))
    for (chrom, start, end), origin in zip(block.windows.iter_rows(), block.bounds, strict=False):
        positions, levels = methylome.measured(chrom, start, end)
        np.add.at(counts, bins := origin + (positions - start) // BIN, 1)
        np.add.at(sums, bins, levels / tracks.evidence.mean_methylation)
    level: Array = np.ones(1)
    for reach in (30, 8, 2, 0):  # where few CpGs are measured, the wider window stands in
        level = (sliding_sums(sums, reach) + level / 2) / (sliding_sums(counts, reach) + 0.5)
        yield f"methylation:level{reach}", level


def _spread_table() -> Array:
    """By spread, place in a bin, and neighbouring bin: the chance that the summit falls there."""
    edges = BIN * np.arange(-_NEIGHBOURS, _NEIGHBOURS + 2) - np.arange(BIN)[:, None] - 0.5
    return np.diff(np.tanh(edges / _SPREADS[:, None, None] * 0.9), axis=2) / 2


@kernel
def _protection(cuts: Array, rates: Array, places: Array) -> Array:
    """At each bin's best site, cuts against those that its flanks and the bias would give it."""
    ratios = np.zeros(len(places))
    for row in range(1, len(places) - 1):
        around = slice(places[row] - _SHOULDER, places[row] + _SHOULDER + 1)
        centre = slice(places[row] - _CENTRE, places[row] + _CENTRE + 1)
        total = cuts[around].sum()
        if total > 0:
            due = total * rates[centre].sum() / rates[around].sum()
            ratios[row] = np.log2((due + 3) / (cuts[centre].sum() + 3))
    return ratios


@kernel
def _composition(letters: Array) -> Array:
    counts = np.zeros((3, len(letters) // BIN))
    for row in range(counts.shape[1]):
        own, known, strong, cpgs = letters[row * BIN : (row + 1) * BIN + 1], 0, 0, 0
        for at in range(BIN):
            known += own[at] != N
            strong += (own[at] == C) | (own[at] == G)
        for at in range(len(own) - 1):
            cpgs += (own[at] == C) & (own[at + 1] == G)
        counts[0, row], counts[1, row], counts[2, row] = known, strong, cpgs
    return counts


@kernel
def _motif_bins(scores: Array, half: int, spread: Array) -> tuple[Array, Array, Array]:
    count = len(scores) // BIN
    best, places = np.full(count, WORST_SCORE), np.arange(count) * BIN + BIN // 2
    odds = np.zeros((1 + len(spread), count))
    for row in range(_NEIGHBOURS, count - _NEIGHBOURS):
        own, top = scores[row * BIN - half : (row + 1) * BIN - half].reshape(-1), WORST_SCORE
        for at in range(len(own)):
            if own[at] > top:
                top, places[row] = own[at], row * BIN + at // 2
        best[row] = top
        for at in range(len(own)):
            if own[at] > top - 8:  # weaker sites add next to nothing
                weight = 2.0 ** own[at]
                odds[0, row] += weight
                for kind in range(len(spread)):
                    for step in range(2 * _NEIGHBOURS + 1):
                        odds[1 + kind, row + step - _NEIGHBOURS] += (
                            weight * spread[kind, at // 2, step]
                        )
    return best, places, odds
