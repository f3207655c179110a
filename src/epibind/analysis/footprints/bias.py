"""Cleavage bias: a product of 6-mer tables along the read, and its estimation from cuts.

Each cut is compared only with the other bases of its own short window. Unmappable and closed
DNA thus drop out, and chromatin serves nearly as well as naked DNA.
"""

from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, Self

import numpy as np
import polars as pl

from epibind.genome.cuts import FORWARD, REVERSE, Cuts
from epibind.genome.intervals import covered
from epibind.genome.source import Genome, fetch_windows
from epibind.runtime.jit import Array, kernel
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked
from epibind.stats.folds import evenly_spaced
from epibind.stats.ranges import expand_ranges

WORD = 6
WORDS = 4**WORD
MARGIN = 24
"""The letters to either side that a base's propensity may depend on."""

AT_CUT = -3
"""The paper's 6-mer has the read's 5' base as its fourth letter."""

_AROUND_CUT = (0, -WORD, WORD, 2 * WORD)
"""Where each table's 6-mer starts, from the first one's."""

_WINDOW = 100
"""Accessibility changes little over this stretch, which still holds many different words."""

_DRAWS_PER_WINDOW = 8
"""Cuts cluster, so several must be drawn for each distinct window that is wanted."""

_TILE = 2048
_PARTITION = 5000
"""In windows."""

_SPAN = _WINDOW + 2 * MARGIN + 1
_SHAPE = (4,) * WORD
_COMPLEMENTS = np.append(np.arange(WORDS)[::-1].reshape(_SHAPE).T.ravel(), WORDS)


@dataclass(frozen=True, eq=False)
class Bias:
    tables: Array
    """The 6-mer at the cut, and then perhaps those around it: Tn5 reads some 20 bases."""
    register: int = AT_CUT
    """Where the first table's 6-mer starts, from the 5' base."""

    @classmethod
    def flat(cls, register: int = AT_CUT, flanks: bool = True) -> Self:
        return cls(np.ones((len(_AROUND_CUT) if flanks else 1, WORDS)), register)

    def propensities(self, letters: Array, inset: tuple[int, int]) -> Array:
        """Rate each base, with both strands averaged. It takes `MARGIN` letters on both sides."""
        return _propensities(_codes(letters), *self._strands(inset))

    def _strands(self, inset: tuple[int, int]) -> tuple[Array, Array]:
        """Give by strand and table its entries, and how far from the base its word starts."""
        tables = np.pad(self.tables, ((0, 0), (0, 1)), constant_values=1)  # for words with N
        offsets = self.register + np.array(_AROUND_CUT[: len(tables)])
        starts = np.array([offsets - inset[0], inset[1] - offsets - (WORD - 1)])
        return np.array([tables, tables[:, _COMPLEMENTS]]), starts

    def to_dict(self) -> dict[str, Any]:
        return {"register": self.register, "tables": self.tables.round(5).tolist()}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        tables, register = np.array(stored["tables"], float), int(stored["register"])
        if tables.shape != (len(_AROUND_CUT), WORDS) or abs(register - AT_CUT) > WORD:
            raise ValueError("its bias has the wrong shape")
        return cls(tables.clip(1e-4), register)


@dataclass(frozen=True, eq=False)
class CutSample:
    """Windows that hold cuts, weighted so that no tower of duplicates has much say."""

    codes: Array
    allowed: Array
    places: Array
    weights: Array
    strands: Array
    inset: tuple[int, int]

    @classmethod
    def draw(
        cls,
        cuts: Cuts,
        genome: Genome,
        most_windows: int = 40_000,
        *,
        only: pl.DataFrame | None = None,
        without: pl.DataFrame | None = None,
    ) -> Self:
        windows = _windows_with_cuts(cuts, most_windows)
        letters = fetch_windows(genome, windows).letters
        inner = np.pad(np.ones(_WINDOW, bool), (MARGIN, MARGIN + 1))
        allowed = (letters < 4) & np.tile(inner, len(windows))
        if only is not None:
            allowed &= covered(windows, only)
        if without is not None:
            allowed &= ~covered(windows, without)
        places, counts, strands = cuts.listed(windows)
        kept = np.flatnonzero(allowed[places])
        kept = kept[np.argsort(places[kept], kind="stable")]
        places, counts, strands = places[kept], counts[kept], strands[kept]
        totals = np.bincount(places // _SPAN, counts)[places // _SPAN]
        bases = np.bincount(places // _SPAN)[places // _SPAN]
        weights = counts * np.minimum(3 * bases / totals, 1)
        return cls(_codes(letters), allowed, places, weights, strands, cuts.inset)

    @property
    def size(self) -> float:
        return float(self.weights.sum())

    def tallies(self, bias: Bias) -> Array:
        """Count the observed and the expected cuts, by table and word."""
        firsts = np.searchsorted(self.places, np.arange(0, len(self.codes) + 1, _SPAN))
        cuts = firsts, self.places, self.weights, self.strands
        tally = partial(_tally, self.codes, self.allowed, *cuts, *bias._strands(self.inset))
        tallies = reduce(np.add, ordered_map(tally, range(0, max(len(firsts) - 1, 1), _PARTITION)))
        return (tallies[:, FORWARD] + tallies[:, REVERSE][..., _COMPLEMENTS])[..., :WORDS]

    def fit(self, start: Bias, keep_first: bool = False, longest: int = WORD) -> Bias:
        """Refine the tables by iterative proportional fitting.

        Only words of up to `longest` letters have a say.
        """
        bias, stranded = start, self.strands.max(initial=0) <= REVERSE
        rounds = 5 if stranded else 12
        for _ in tracked(range(rounds), "Fitting the cleavage bias", rounds):
            observed, expected = self.tallies(bias)
            tables = bias.tables.copy()
            for index in range(1 if keep_first else 0, len(tables)):
                exposure = expected[index] / tables[index]
                tables[index] = _smoothed(observed[index], exposure, longest)
            bias = replace(bias, tables=tables)
        return bias


def _windows_with_cuts(cuts: Cuts, most: int) -> pl.DataFrame:
    every = max(sum(len(layer.places) for layer in cuts.layers) // (_DRAWS_PER_WINDOW * most), 1)
    drawn = []
    for layer in cuts.layers:
        bounds = layer.rows_before(layer.origins)
        draws = -(-np.diff(bounds) // every)
        turns, contigs = expand_ranges(np.zeros_like(draws), draws)
        drawn.append(layer.located(bounds[contigs] + every * turns))
    start = pl.col("position").clip(0) // _WINDOW * _WINDOW - MARGIN
    numbered = pl.col("chrom").cast(pl.Enum(sorted(cuts.contigs)))  # text is slow to sort
    windows = pl.concat(drawn).select(numbered, start=start).unique().sort("chrom", "start")
    return windows[evenly_spaced(len(windows), most)].with_columns(
        pl.col("chrom").cast(pl.String), end=pl.col("start") + _SPAN - 1
    )


def _smoothed(observed: Array, exposure: Array, longest: int) -> Array:
    """Build rates up from ever longer subwords, each shrunk as far as its scatter is noise."""
    observed, exposure = observed.reshape(_SHAPE), exposure.reshape(_SHAPE) + 1e-9
    rates = np.full(_SHAPE, (observed.sum() + 1) / (exposure.sum() + 1))
    for length in range(1, longest + 1):
        for first in range(WORD - length + 1):
            others = (*range(first), *range(first + length, WORD))
            seen, fitted = (
                part.sum(others, keepdims=True) for part in (observed, exposure * rates)
            )
            # Real counts are clumped, so twice the Poisson variance is still taken for noise.
            excess = (((seen - fitted) ** 2 - 2 * fitted) / (fitted + 1)).sum()
            excess /= (fitted**2 / (fitted + 1)).sum()
            prior = 1 / max(excess, 1e-9)
            rates *= (seen + prior) / (fitted + prior)
    return (rates * exposure.sum() / (rates * exposure).sum()).ravel().clip(1e-4)


@kernel
def _codes(letters: Array) -> Array:
    """Number the word that starts at each letter; it is `WORDS` if it holds N."""
    codes, code, known = np.empty(len(letters), np.uint16), 0, 0
    codes[:] = WORDS
    for at in range(len(letters)):
        code = (4 * code + (letters[at] & 3)) & WORDS - 1
        known = known + 1 if letters[at] < 4 else 0
        if known >= WORD:
            codes[np.uint64(at - WORD + 1)] = code
    return codes


@kernel
def _multiply(rates: Array, codes: Array, first: int, tables: Array, starts: Array) -> None:
    for index in range(len(tables)):
        table, words = tables[index], codes[first + starts[index] :]
        for at in range(len(rates)):
            rates[at] *= table[words[at]]


@kernel
def _propensities(codes: Array, tables: Array, starts: Array) -> Array:
    sums, rates = np.empty(len(codes)), np.empty((2, _TILE))
    sums[:] = 1
    for first in range(MARGIN, len(codes) - MARGIN, _TILE):
        out = sums[first : min(first + _TILE, len(codes) - MARGIN)]
        for strand in range(2):
            rates[strand] = 0.5
            _multiply(rates[strand, : len(out)], codes, first, tables[strand], starts[strand])
        for at in range(len(out)):
            out[at] = rates[0, at] + rates[1, at]
    return sums


@kernel
def _tally(
    codes: Array,
    allowed: Array,
    firsts: Array,
    places: Array,
    weights: Array,
    strands: Array,
    tables: Array,
    starts: Array,
    first_window: int,
) -> Array:
    """Sum by kind, strand, table and word. A cut of unknown strand is shared between the two."""
    tallies = np.zeros((2, 2, tables.shape[1], WORDS + 1))
    rates = np.empty((2, _WINDOW))
    for window in range(first_window, min(first_window + _PARTITION, len(firsts) - 1)):
        origin, total = window * _SPAN + MARGIN, 0.0
        for strand in range(2):
            for at in range(_WINDOW):
                rates[strand, at] = allowed[origin + at]
            _multiply(rates[strand], codes, origin, tables[strand], starts[strand])
        for cut in range(firsts[window], firsts[window + 1]):
            at = places[cut] - origin
            total += weights[cut]
            for strand in range(2):
                share = rates[strand, at] / (rates[0, at] + rates[1, at])
                if strands[cut] <= REVERSE:
                    share = 1.0 if strands[cut] == strand else 0.0
                for index in range(tables.shape[1]):
                    word = codes[places[cut] + starts[strand, index]]
                    tallies[0, strand, index, word] += share * weights[cut]
        scale = total / max(sum(rates.ravel()), 1e-30)
        for strand in range(2):
            for index in range(tables.shape[1]):
                tally, words = tallies[1, strand, index], codes[origin + starts[strand, index] :]
                for at in range(_WINDOW):
                    tally[words[at]] += scale * rates[strand, at]
    return tallies
