"""Each bin's features, named kind:detail by the evidence that they come from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from epibind.analysis.footprints.bias import MARGIN
from epibind.analysis.prediction.bins import BIN, BinBlock
from epibind.analysis.prediction.evidence import REACHES, CellEvidence, bin_means
from epibind.analysis.prediction.site_bins import (
    NEIGHBOURS,
    WORST_SCORE,
    SiteBins,
    is_plain_matrix,
    matrix_bins,
    scored_bins,
    short_words,
)
from epibind.genome.alphabet import C, G, N
from epibind.genome.cuts import Cuts
from epibind.genome.methylome import with_methylome
from epibind.genome.sequences import Sequences
from epibind.genome.source import fetch_windows
from epibind.motifs.scoring import Scorer
from epibind.motifs.sequence_model.window import Window
from epibind.motifs.sequence_model.words import WordTable
from epibind.runtime.jit import Array, kernel
from epibind.stats.ranges import sliding_maxima, sliding_sums

Columns = Iterator[tuple[str, Array]]

WORD_WINDOW = Window(200, 2 ** (-1 / 50))
"""Words are learned, and scored, over about the length of a ChIP fragment.

Their weight halves every 50 bp. Stored models depend on both numbers.
"""

_CLUSTER = 10
"""Matches within this many bins, about one open region, count as a cluster."""

_CLOSED = 0.02
"""Added before the logarithm, so that an empty bin is like any other closed one."""

_CENTRE, _SHOULDER = 8, 33
"""A footprint reaches this far from a site's centre, and its shoulders this far."""

_PRIOR_CUTS = 3
"""Added to both sides of a ratio, so that a few cuts show no footprint."""


@dataclass(frozen=True, eq=False)
class Tracks:
    """One block's evidence by base."""

    evidence: CellEvidence
    block: BinBlock
    with_levels: bool = True
    """Whether any motif will read methylation from the `sequences`."""

    @cached_property
    def sequences(self) -> Sequences:
        methylome = self.evidence.methylome if self.with_levels else None
        return fetch_windows(with_methylome(self.evidence.genome, methylome), self.block.windows)

    @cached_property
    def plain(self) -> Array:
        return self.sequences.unmethylated().letters

    @cached_property
    def composition(self) -> Array:
        """Count each bin's known letters, its C and G, and its CpGs."""
        return _composition(self.plain)

    @cached_property
    def words(self) -> Array:
        return short_words(self.plain)

    @cached_property
    def cpgs(self) -> tuple[Array, Array]:
        """Give the places in the block of the measured CpGs, and their levels."""
        methylome, block = self.evidence.methylome, self.block
        assert methylome is not None
        starts, ends = (block.windows[name].to_numpy() for name in ("start", "end"))
        cpgs, owners = methylome.measured(block.windows["chrom"], starts, ends)
        return cpgs.position + (BIN * block.bounds[:-1] - starts)[owners], cpgs.level

    def motif(self, scorer: Scorer) -> SiteBins:
        if is_plain_matrix(scorer):
            return matrix_bins(scorer, self.words)
        if scorer.reads_methylation:
            return scored_bins(scorer.score_sequences(self.sequences), scorer.width)
        return scored_bins(scorer.score_windows(self.plain), scorer.width)


def motif_columns(tracks: Tracks, name: str, scorer: Scorer) -> Columns:
    """Describe a motif's sites in and around each bin, with their footprints and methylation."""
    best, places, odds = tracks.motif(scorer)
    logs = np.log2(odds + 2**WORST_SCORE)
    near = np.log2(sliding_sums(odds[0], NEIGHBOURS) + 2**WORST_SCORE)
    yield f"{name}:best", best
    yield f"{name}:sharp", logs[1]
    yield f"{name}:broad", logs[2]
    yield f"{name}:share", logs[2] - near
    yield f"{name}:cluster", np.log2(sliding_sums(np.sqrt(odds[0]), _CLUSTER) + 1)
    if not name.startswith("motif"):
        return
    if tracks.evidence.bias is not None:
        yield f"footprint:{name}", _protection(tracks, best, places)
    if tracks.evidence.methylome is not None:
        sums = _site_methylation(best, places, scorer.width, *tracks.cpgs)
        yield f"methylation:{name}_methylated", sums[0]
        yield f"methylation:{name}_unmethylated", sums[1]


def _protection(tracks: Tracks, best: Array, centres: Array) -> Array:
    """Compare the cuts that the flanks and the bias would give each strong site with its own."""
    evidence, block, ratios = tracks.evidence, tracks.block, np.zeros(len(best))
    cuts, bias = evidence.accessibility, evidence.bias
    assert isinstance(cuts, Cuts)
    assert bias is not None
    rows = block.rows[best[block.rows] >= evidence.least_footprint_score]
    if not len(rows):
        return ratios
    counts = cuts.along(block.around_places(centres[rows], _SHOULDER))
    counts = counts.reshape(len(rows), -1)[:, :-1]
    rows, counts = rows[is_cut := counts.any(axis=1)], counts[is_cut]
    span = 2 * (_SHOULDER + MARGIN) + 1
    letters = sliding_window_view(tracks.plain, span)[centres[rows] - span // 2]
    rates = bias.propensities(letters.ravel(), cuts.inset).reshape(-1, span)[:, MARGIN:-MARGIN]
    centre = slice(_SHOULDER - _CENTRE, _SHOULDER + _CENTRE + 1)
    expected = counts.sum(axis=1) * rates[:, centre].sum(axis=1) / rates.sum(axis=1)
    ratios[rows] = np.log2((expected + _PRIOR_CUTS) / (counts[:, centre].sum(axis=1) + _PRIOR_CUTS))
    return ratios


def word_columns(tracks: Tracks, words: WordTable) -> Columns:
    """Score the words around each bin."""
    weights = WORD_WINDOW.weights(words.length)
    # Cut the track where windows start. Each window is then a few whole rows, by rows of weights.
    by_row = np.pad(weights, (0, -len(weights) % BIN)).reshape(-1, BIN)
    rows_before, first = divmod(BIN // 2 - WORD_WINDOW.length // 2, BIN)
    parts = by_row @ words.track(tracks.plain)[first : first - BIN].reshape(-1, BIN).T
    scores = sum(
        (np.roll(np.append(part, 0), -rows_before - step) for step, part in enumerate(parts)),
        start=np.zeros(1),
    )
    yield "words:score", scores
    yield "words:share", scores - sliding_maxima(scores, NEIGHBOURS)
    yield "words:around", sliding_sums(scores, 3 * NEIGHBOURS)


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
    evidence, levels = tracks.evidence, {}
    assert evidence.accessibility is not None
    means = bin_means(evidence.accessibility, tracks.block.windows)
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
