"""Each bin's features, named kind:detail by the evidence that they come from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from epibind.analysis.prediction.bins import BIN, Block
from epibind.analysis.prediction.evidence import REACHES, Evidence
from epibind.genome.alphabet import C, G, N
from epibind.genome.cuts import Cuts
from epibind.genome.methylome import with_methylome
from epibind.genome.sequences import Sequences
from epibind.genome.source import fetch_windows
from epibind.motifs.scoring import Scorer
from epibind.motifs.sequence_model.window import Track, Window
from epibind.motifs.sequence_model.words import WordTable
from epibind.runtime.jit import Array, kernel
from epibind.stats.ranges import sliding_maxima, sliding_sums

Columns = Iterator[tuple[str, Array]]

WORST_SCORE = -20.0
"""A bin without any site gets this many bits, so that its features stay finite."""

_SPREADS = np.array([6.0, 25.0])
"""How far summits stray from their site's centre, in bp: as in ChIP-exo, and as in ChIP-seq."""

WORD_WINDOW = Window(200, 2 ** (-1 / 50))
"""Words are learned, and scored, over about the length of a ChIP fragment.

Their weight halves every 50 bp. Stored models depend on both numbers.
"""

_NEIGHBOURS = 2
"""A site's summit falls at most this many bins away."""

_NEGLIGIBLE_BITS = 8
"""A site this far below its bin's best adds next to nothing."""

_UNITS_PER_BIT = 1 << 18

_CLUSTER = 10
"""Matches within this many bins, about one open region, count as a cluster."""

_CLOSED = 0.02
"""Added before the logarithm, so that an empty bin is like any other closed one."""

_CENTRE, _SHOULDER = 8, 33
"""A footprint reaches this far from a site's centre, and its shoulders this far."""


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
        """Count each bin's known letters, its C and G, and its CpGs."""
        return _composition(self.plain)

    @cached_property
    def signal(self) -> Array:
        assert self.evidence.accessibility is not None
        return self.evidence.accessibility.along(self.block.windows).clip(0)

    @cached_property
    def cut_rates(self) -> Array | None:
        """Give each base's cleavage bias, where the accessibility is cuts."""
        bias, cuts = self.evidence.bias, self.evidence.accessibility
        if bias is None or not isinstance(cuts, Cuts):
            return None
        return bias.propensities(self.plain, cuts.inset)

    @cached_property
    def cpgs(self) -> tuple[Array, Array]:
        """Give the places in the block of the measured CpGs, and their levels."""
        methylome, block = self.evidence.methylome, self.block
        assert methylome is not None
        places, levels = [], []
        for (chrom, start, end), first in zip(
            block.windows.iter_rows(), block.bounds, strict=False
        ):
            positions, measured = methylome.measured(chrom, start, end)
            places.append(positions - start + first * BIN)
            levels.append(measured)
        return np.concatenate(places), np.concatenate(levels)

    def motif(self, scorer: Scorer) -> tuple[Array, Array, Array]:
        """Give each bin's best score, that site's centre, and the summed odds of its sites.

        The sums are plain, and then spread over the bins where the site's summit might fall.
        """
        if scorer.reads_methylation:
            scores = scorer.score_sequences(self.sequences)
        else:
            scores = scorer.score_windows(self.plain)
        return _motif_bins(scores, scorer.width // 2, _spread_table())


def motif_columns(tracks: Tracks, name: str, scorer: Scorer) -> Columns:
    """Describe a motif's sites in and around each bin, with their footprints and methylation."""
    best, places, odds = tracks.motif(scorer)
    logs = np.log2(odds + 2**WORST_SCORE)
    near = np.log2(sliding_sums(odds[0], _NEIGHBOURS) + 2**WORST_SCORE)
    yield f"{name}:best", best
    yield f"{name}:sharp", logs[1]
    yield f"{name}:broad", logs[2]
    yield f"{name}:share", logs[2] - near
    yield f"{name}:cluster", np.log2(sliding_sums(np.sqrt(odds[0]), _CLUSTER) + 1)
    if not name.startswith("motif"):
        return
    if tracks.cut_rates is not None:
        yield f"footprint:{name}", _protection(tracks.signal, tracks.cut_rates, places)
    if tracks.evidence.methylome is not None:
        sums = _site_methylation(best, places, scorer.width, *tracks.cpgs)
        yield f"methylation:{name}_methylated", sums[0]
        yield f"methylation:{name}_unmethylated", sums[1]


def word_columns(tracks: Tracks, words: WordTable) -> Columns:
    """Score the words around each bin."""
    track = Track(words.track(tracks.plain), words.length)
    middles = np.arange(BIN // 2, len(tracks.plain), BIN)
    starts = (middles - WORD_WINDOW.length // 2).clip(0, len(tracks.plain) - WORD_WINDOW.length)
    scores = WORD_WINDOW.sums(track, starts, np.full(len(starts), WORD_WINDOW.length))
    yield "words:score", scores
    yield "words:share", scores - sliding_maxima(scores, _NEIGHBOURS)
    yield "words:around", sliding_sums(scores, 3 * _NEIGHBOURS)


def context_columns(tracks: Tracks) -> Columns:
    """Describe what surrounds each bin, whatever the factor."""
    for reach in (1, _CLUSTER):
        known, strong, cpgs = (sliding_sums(counts, reach) for counts in tracks.composition)
        yield f"sequence:gc{reach}", (strong + 0.5) / (known + 1)
        yield f"sequence:cpg{reach}", np.sqrt(cpgs / (known + 1))
    if tracks.evidence.accessibility is not None:
        yield from _accessibility_columns(tracks)
    if tracks.evidence.methylome is not None:
        yield from _methylation_columns(tracks)


def _accessibility_columns(tracks: Tracks) -> Columns:
    evidence, means, levels = tracks.evidence, tracks.signal.reshape(-1, BIN).mean(axis=1), {}
    for reach in REACHES:
        sums = sliding_sums(means, reach)
        if evidence.ranks is None:
            levels[reach] = np.log2(sums / (2 * reach + 1) / evidence.open_level + _CLOSED)
        else:
            levels[reach] = evidence.ranks[reach](sums)
    for reach in REACHES[1:]:
        yield f"accessibility:mean{reach}", levels[reach]
    yield "accessibility:own", levels[0] - levels[1]
    yield "accessibility:summit", levels[1] - sliding_maxima(levels[1], 5)
    left, right = (np.roll(levels[1], step) for step in (-2, 2))
    yield "accessibility:lower_side", np.minimum(left, right)
    yield "accessibility:higher_side", np.maximum(left, right)


def _methylation_columns(tracks: Tracks) -> Columns:
    (places, levels), size = tracks.cpgs, tracks.block.bounds[-1]
    counts = np.bincount(places // BIN, minlength=size)
    sums = np.bincount(places // BIN, levels / tracks.evidence.mean_methylation, size)
    level: Array = np.ones(1)
    for reach in (30, 8, 2, 0):  # where few CpGs are measured, the wider window stands in
        level = (sliding_sums(sums, reach) + level / 2) / (sliding_sums(counts, reach) + 0.5)
        yield f"methylation:level{reach}", level


@cache
def _spread_table() -> Array:
    """Tabulate the chance that the summit falls in each neighbour, by spread and place in a bin."""
    edges = BIN * np.arange(-_NEIGHBOURS, _NEIGHBOURS + 2) - np.arange(BIN)[:, None] - 0.5
    return np.diff(np.tanh(edges / _SPREADS[:, None, None] * 0.9), axis=2) / 2


@kernel
def _site_methylation(best: Array, centres: Array, width: int, cpgs: Array, levels: Array) -> Array:
    """Sum the methylated and unmethylated CpGs of the best site in each bin or beside it."""
    sums = np.zeros((2, len(best)))
    first = 0
    for row in range(1, len(best) - 1):
        chosen = row - 1 if best[row - 1] > best[row] else row
        if best[row + 1] > best[chosen]:
            chosen = row + 1
        start = centres[chosen] - width // 2
        while first < len(cpgs) and cpgs[first] < (row - 1) * BIN - width:
            first += 1
        for at in range(first, len(cpgs)):
            if cpgs[at] >= start + width - 1:
                break
            if cpgs[at] >= start:
                sums[0, row] += levels[at]
                sums[1, row] += 1 - levels[at]
    return sums


@kernel
def _protection(cuts: Array, rates: Array, places: Array) -> Array:
    """Compare the cuts that the flanks and the bias would give each bin's best site with its own."""
    ratios = np.zeros(len(places))
    for row in range(1, len(places) - 1):
        around = slice(places[row] - _SHOULDER, places[row] + _SHOULDER + 1)
        centre = slice(places[row] - _CENTRE, places[row] + _CENTRE + 1)
        total = cuts[around].sum()
        if total > 0:
            expected = total * rates[centre].sum() / rates[around].sum()
            ratios[row] = np.log2((expected + 3) / (cuts[centre].sum() + 3))
    return ratios


@kernel
def _composition(letters: Array) -> Array:
    counts = np.zeros((3, len(letters) // BIN))
    for row in range(counts.shape[1]):
        in_bin, known, strong, cpgs = letters[row * BIN : (row + 1) * BIN + 1], 0, 0, 0
        for at in range(BIN):
            known += in_bin[at] != N
            strong += (in_bin[at] == C) | (in_bin[at] == G)
        for at in range(len(in_bin) - 1):
            cpgs += (in_bin[at] == C) & (in_bin[at + 1] == G)
        counts[0, row], counts[1, row], counts[2, row] = known, strong, cpgs
    return counts


@kernel
def _motif_bins(scores: Array, half: int, spread: Array) -> tuple[Array, Array, Array]:
    count, flat = len(scores) // BIN, scores.reshape(-1)
    best, places = np.full(count, WORST_SCORE), np.arange(count) * BIN + BIN // 2
    odds, strong = np.zeros((1 + len(spread), count)), np.empty(2 * BIN, np.uint64)
    for row in range(_NEIGHBOURS, count - _NEIGHBOURS):
        sites = flat[2 * (row * BIN - half) : 2 * ((row + 1) * BIN - half)]
        # The top is found in fixed point and the strong sites without a branch: thrice as fast.
        top = np.int32(WORST_SCORE * _UNITS_PER_BIT)
        for at in range(len(sites)):
            bits = max(sites[at], np.float32(WORST_SCORE))
            top = max(top, np.int32(bits * np.float32(_UNITS_PER_BIT)))
        least, found = np.float32(top / _UNITS_PER_BIT - _NEGLIGIBLE_BITS), np.uint64(0)
        for at in range(len(sites)):
            strong[found] = at
            found += np.uint64(sites[at] > least)
        for site in strong[:found]:
            score, place = sites[site], site >> np.uint64(1)
            if score > best[row]:
                best[row], places[row] = score, row * BIN + np.int64(place)
            weight = np.exp2(score)
            odds[0, row] += weight
            for kind in range(len(_SPREADS)):
                sums, chances = odds[1 + kind, row - _NEIGHBOURS :], spread[kind, place]
                for step in range(2 * _NEIGHBOURS + 1):
                    sums[step] += weight * chances[step]
    return best, places, odds
