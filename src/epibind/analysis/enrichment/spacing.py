"""Which motifs occur in the same peaks, and at which distances and orientations."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from epibind.analysis.enrichment.strata import Stratified, binomial_tail, composition_features
from epibind.genome.alphabet import N
from epibind.genome.alu import without_alu
from epibind.genome.sequences import Sequences
from epibind.motifs.background import Background
from epibind.motifs.motif import Motif, plain_frequencies
from epibind.motifs.p_values import score_tail
from epibind.motifs.scanning.overlaps import best_of_overlapping
from epibind.runtime.jit import Array
from epibind.stats.folds import evenly_spaced
from epibind.stats.linear import q_values

SPACING_Q_VALUE = 0.01
LONGEST_GAP = 60
"""Factors that touch each other lie within a few turns of the helix."""

SPACING_SCHEMA = {
    "first": pl.String,
    "second": pl.String,
    "side": pl.String,
    "strand": pl.String,
    "gap": pl.Int64,
    "distance": pl.Float64,
    "pattern": pl.String,
    "peaks": pl.Int64,
    "expected": pl.Float64,
    "p_value": pl.Float64,
    "q_value": pl.Float64,
}
PAIR_SCHEMA = {
    "first": pl.String,
    "second": pl.String,
    "with_first": pl.Int64,
    "with_second": pl.Int64,
    "with_both": pl.Int64,
    "fold": pl.Float64,
    "p_value": pl.Float64,
}
_SITE_P_VALUE = 5e-4
"""Lenient, because a partner often makes up for a weak site."""

_NEIGHBOURS = 10
"""A gap is compared with this many on either side: one turn of the helix."""

_LEAST_FOLD = 1.25
"""Sites crowd about summits, so the shortest gaps are a little commoner than their neighbours."""

_PALINDROME_SIMILARITY = 0.9
"""A motif this like its other strand gives its sites a strand only by chance."""

_WORTH_CHECKING = 1e-4
"""Among hundreds of gaps, one with a larger p-value could not be significant."""

_FLANK = 20
_COPY_IDENTITY = 0.65
"""Unrelated DNA agrees at about 0.3 of its bases, and copies of a repeat at 0.75 or more."""

_MOST_COMPARED = 400
_GC_STRATA = 10


class Orientation(NamedTuple):
    """Where the second motif lies, as seen along the first one's strand."""

    side: str
    strand: str


_ORIENTATIONS = [
    Orientation(side, strand)
    for side in ("downstream", "upstream")
    for strand in ("same", "opposite")
]


@dataclass(frozen=True, eq=False)
class MotifSites:
    """The sites of a motif's core, in order. Of overlapping ones, only the best is kept."""

    core: Motif
    places: Array
    """In the concatenated letters."""
    rows: Array
    reverse: Array
    palindrome: bool

    @classmethod
    def of(cls, motif: Motif, sequences: Sequences, background: Background) -> Self:
        plain = plain_frequencies(motif.frequencies)[motif.core]
        core = Motif.from_counts(motif.id, motif.name, 100 * plain)
        scorer = core.scorer(background.frequencies)
        tail = score_tail(scorer, background, _SITE_P_VALUE)
        least = min(tail.threshold(_SITE_P_VALUE), tail.scores[-1]) - 1e-3
        places, reverse = scorer.matches(sequences, least)
        scores = scorer.score_at(sequences.joined(), np.zeros_like(places), places, reverse)
        best = best_of_overlapping(places, scores, core.width)
        rows = np.searchsorted(sequences.bounds, places[best], "right") - 1
        centred = plain - 0.25
        symmetry = float((centred * centred[::-1, ::-1]).sum() / max((centred**2).sum(), 1e-9))
        return cls(core, places[best], rows, reverse[best], symmetry >= _PALINDROME_SIMILARITY)


class _Pairs(NamedTuple):
    """Two sites within reach of one another. A sequence counts once in each bin."""

    bins: Array
    """The orientation's number times the number of gaps, plus the gap."""
    rows: Array
    starts: Array
    reverse: Array


class _Candidate(NamedTuple):
    row: dict[str, Any]
    peaks: Array


@dataclass(frozen=True, eq=False)
class Spacing:
    tested: list[str]
    table: pl.DataFrame
    """The significant spacings, best first."""
    pairs: pl.DataFrame
    """For every two motifs, whether they share more peaks than chance would have it."""
    histograms: dict[tuple[str, str], dict[Orientation, Array]]
    """For each pair with a significant spacing, the peaks by gap."""


def find_spacing(motifs: Sequence[Motif], sequences: Sequences) -> Spacing:
    """Test every two motifs, and each with itself. The motifs' names must differ."""
    sequences = without_alu(sequences.unmethylated())  # its copies would share every spacing
    background = Background.of(sequences, None)
    sites = [MotifSites.of(motif, sequences, background) for motif in motifs]
    gc = composition_features(sequences)[:, 0]
    strata = np.searchsorted(np.quantile(gc, np.arange(1, _GC_STRATA) / _GC_STRATA), gc)
    candidates, pair_rows, histograms, tests = [], [], {}, 0
    for first, second in combinations_with_replacement(sites, 2):
        pairs, orientations = _pairs(first, second), _orientations(first, second)
        counts = np.bincount(pairs.bins, minlength=4 * (LONGEST_GAP + 1)).reshape(4, -1)
        candidates += _candidates(first, second, pairs, counts, sequences)
        tests += len(orientations) * counts.shape[1]
        histograms[first.core.name, second.core.name] = {
            orientation: counts[number] for number, orientation in orientations.items()
        }
        if first is not second:
            pair_rows.append(_co_occurrence(first, second, strata))
    table = _significant(candidates, tests)
    together = pl.DataFrame(pair_rows, PAIR_SCHEMA, orient="row")
    together = together.with_columns(q_value=q_values(together["p_value"].to_numpy()))
    return Spacing(
        [motif.name for motif in motifs],
        table,
        together.sort("p_value", maintain_order=True),
        {names: histograms[names] for names in table.select("first", "second").iter_rows()},
    )


def _orientations(first: MotifSites, second: MotifSites) -> dict[int, Orientation]:
    """Number and name those that can be told apart: a palindrome has no sides and no strand."""
    return {
        number: Orientation(
            "either" if first.palindrome else side, "either" if second.palindrome else strand
        )
        for number, (side, strand) in enumerate(_ORIENTATIONS)
        if not (side == "upstream" and (first.palindrome or (first is second and strand == "same")))
        and not (strand == "opposite" and second.palindrome)
    }


def _pairs(first: MotifSites, second: MotifSites) -> _Pairs:
    widths = first.core.width, second.core.width
    lows = np.searchsorted(second.places, first.places - widths[1] - LONGEST_GAP)
    counts = np.searchsorted(second.places, first.places + widths[0] + LONGEST_GAP, "right") - lows
    one = np.repeat(np.arange(len(lows)), counts)
    two = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts - lows, counts)
    shift = second.places[two] - first.places[one]
    gaps = np.where(shift > 0, shift - widths[0], -shift - widths[1])
    reverse = shift < 0 if first.palindrome else first.reverse[one]
    upstream = (shift < 0) != reverse
    opposite = (second.reverse[two] != reverse) & (not second.palindrome)
    numbers = 2 * upstream + opposite
    kept = (gaps >= 0) & (first.rows[one] == second.rows[two])
    kept &= np.isin(numbers, list(_orientations(first, second)))
    one, reverse, bins = one[kept], reverse[kept], (numbers * (LONGEST_GAP + 1) + gaps)[kept]
    once = np.unique(first.rows[one] * 4 * (LONGEST_GAP + 1) + bins, return_index=True)[1]
    return _Pairs(bins[once], first.rows[one[once]], first.places[one[once]], reverse[once])


def _candidates(
    first: MotifSites, second: MotifSites, pairs: _Pairs, counts: Array, sequences: Sequences
) -> list[_Candidate]:
    """Test each gap against its neighbours in the same orientation, and list the promising."""
    gaps = np.arange(LONGEST_GAP + 1)
    beside = (np.abs(gaps - gaps[:, None]) <= _NEIGHBOURS) & (gaps != gaps[:, None])
    around, places = counts @ beside.astype(float), beside.sum(axis=0)
    chance = _LEAST_FOLD / (_LEAST_FOLD + places)
    candidates = []
    promising = binomial_tail(counts, counts + around, chance) < _WORTH_CHECKING
    for number, gap in np.argwhere(promising).tolist():
        orientation, alike = _orientations(first, second)[number], _ORIENTATIONS[number]
        chosen = np.flatnonzero(pairs.bins == number * len(gaps) + gap)
        share = _independent_share(
            sequences, pairs, chosen, first.core.width, gap, second.core.width, alike.side
        )
        count = round(share * len(chosen))
        partner = second.core.reverse_complement() if alike.strand == "opposite" else second.core
        words = [first.core.consensus, f"N{gap}", partner.consensus]
        p_value = binomial_tail(np.array(count), count + around[number, gap], chance[gap])
        row = {
            "first": first.core.name,
            "second": second.core.name,
            **orientation._asdict(),
            "gap": gap,
            "distance": gap + (first.core.width + second.core.width) / 2,
            "pattern": "-".join(words[::-1] if alike.side == "upstream" else words),
            "peaks": count,
            "expected": round(around[number, gap] / places[gap], 2),
            "p_value": float(p_value),
        }
        candidates.append(_Candidate(row, pairs.rows[chosen]))
    return candidates


def _significant(candidates: list[_Candidate], tests: int) -> pl.DataFrame:
    """Leave out a spacing whose peaks are mostly a better one's: a third motif can match one site."""
    ranked = sorted(candidates, key=lambda each: each.row["p_value"])
    adjusted = q_values(np.array([each.row["p_value"] for each in ranked]), tests)
    rows, claimed = [], set[int]()
    for (row, peaks), q_value in zip(ranked, adjusted, strict=True):
        if q_value <= SPACING_Q_VALUE and len(claimed.intersection(peaks)) <= len(peaks) / 2:
            rows.append(row | {"q_value": q_value})
            claimed.update(peaks)
    return pl.DataFrame(rows, SPACING_SCHEMA)


def _independent_share(
    sequences: Sequences,
    pairs: _Pairs,
    chosen: Array,
    first_width: int,
    gap: int,
    second_width: int,
    side: str,
) -> float:
    """Measure the share of pairs whose flanks are not copies of an earlier pair's.

    Every copy of a transposon or tandem repeat has the same spacing, for no factor's sake.
    """
    chosen = chosen[evenly_spaced(len(chosen), _MOST_COMPARED)]
    rows, reverse = pairs.rows[chosen], pairs.reverse[chosen]
    second_is_left = reverse != (side == "upstream")
    starts = pairs.starts[chosen] - sequences.starts[rows] - second_is_left * (gap + second_width)
    width = first_width + gap + second_width + 2 * _FLANK
    windows = sequences.windows(rows, starts - _FLANK, reverse, width)
    flanks = np.hstack([windows[:, :_FLANK], windows[:, -_FLANK:]])
    known = (flanks != N).astype(np.float32)
    letters = (flanks[:, :, None] == np.arange(4)).reshape(len(flanks), -1).astype(np.float32)
    copies = letters @ letters.T >= _COPY_IDENTITY * np.maximum(known @ known.T, 1.5 * _FLANK)
    return float(1 - np.tril(copies, -1).any(axis=1).mean())


def _co_occurrence(first: MotifSites, second: MotifSites, strata: Array) -> tuple[object, ...]:
    """Compare peaks with and without the first motif, among those of like GC content."""
    lows = np.searchsorted(first.places, second.places - first.core.width, "right")
    apart = np.searchsorted(first.places, second.places + second.core.width) == lows
    has_first, has_second = (
        np.bincount(rows, minlength=len(strata)) > 0 for rows in (first.rows, second.rows[apart])
    )
    masks = (has_first & has_second, ~has_first & has_second, has_first, ~has_first)
    compared = Stratified(*(np.bincount(strata[mask], minlength=_GC_STRATA) for mask in masks))
    counts = (int(mask.sum()) for mask in (has_first, has_second, masks[0]))
    names = first.core.name, second.core.name
    return *names, *counts, round(float(compared.fold), 3), float(compared.p_value)
