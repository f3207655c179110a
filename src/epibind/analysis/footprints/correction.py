"""Observed, expected and corrected cuts along open regions, and how protected each base is."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from epibind.analysis.footprints.bias import MARGIN
from epibind.analysis.footprints.bias_choice import ChosenBias
from epibind.genome.alphabet import N
from epibind.genome.cuts import Cuts
from epibind.genome.intervals import by_contig
from epibind.genome.source import Genome, fetch_windows
from epibind.motifs.scanning.territory import Territory
from epibind.runtime.jit import Array, kernel
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked
from epibind.runtime.results import Result
from epibind.stats.folds import evenly_spaced
from epibind.stats.ranges import sliding_sums

TRACKS = ("observed", "expected", "corrected", "protection")
LOGO_REACH = 12
_LOCAL = 50
"""Cuts are spread over this reach, as the bias was measured within windows of that size."""

_CENTRE, _SHOULDER = 10, 35
"""A factor covers some 21 bp, which are compared with the 25 bp to either side."""

_PAD = _LOCAL + MARGIN
_PARTITION = 500_000
_MOST_LETTERS_KEPT = 200_000_000
"""Up to this size the letters are read once for all tracks, at a byte each."""


@dataclass(frozen=True, eq=False, repr=False)
class Correction(Result, package="footprint_correct"):
    """Tracks, which are computed as they are asked for."""

    sample: str
    cuts: Cuts
    genome: Genome
    bias: ChosenBias
    regions: pl.DataFrame
    """The open ones."""
    territory: Territory
    """What the tracks cover."""
    scale: float
    notes: list[str]

    def steps(self, track: str) -> Iterator[tuple[str, Array, Array, Array]]:
        """Yield batches of contig, starts, ends and values, with runs of one value joined."""
        work = ordered_map(partial(self._steps, track), self._partitions)
        for found in tracked(work, f"Writing the {track} track", len(self._partitions)):
            yield from found

    def table(self, chrom: str, start: int, end: int) -> pl.DataFrame:
        """Tabulate every track by base, over any stretch."""
        piece = pl.DataFrame({"chrom": chrom, "start": start, "end": end})
        stretches = _Stretches(self, piece)
        columns = {track: self.scale * stretches.values(track) for track in TRACKS}
        columns["protection"] = stretches.values("protection")
        return pl.DataFrame({"position": np.arange(start, end)} | columns)

    @cached_property
    def letter_excess(self) -> Array:
        """Give log2 observed over expected, before and after correction, by offset and letter."""
        pieces = self.territory.pieces(1000)
        stretches = _Stretches(self, pieces[evenly_spaced(len(pieces), 500)])
        letters, places = stretches.letters, stretches.places
        flat = sliding_sums(self.cuts.along(stretches.windows), _LOCAL)[places] / (2 * _LOCAL + 1)
        seen, uniform, expected = (
            np.array(
                [
                    np.bincount(letters[places + offset], weights, N + 1)[:4] + 1
                    for offset in range(-LOGO_REACH, LOGO_REACH + 1)
                ]
            )
            for weights in (stretches.values("observed"), flat, stretches.values("expected"))
        )
        return np.log2([seen / uniform, seen / expected])

    def summary(self) -> dict[str, Any]:
        return {
            "assay": self.cuts.assay,
            "cuts": self.cuts.total,
            "open_regions": len(self.regions),
            "share_of_cuts_in_regions": float(
                self.cuts.count(self.regions).sum() / self.cuts.total
            ),
            "bases_covered": self.territory.size,
            "scale": self.scale,
            "bias": self.bias.summary(),
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return f"<Correction over {self.territory.size:,} bp: see .regions and .table()>"

    @cached_property
    def _partitions(self) -> list[_Stretches]:
        keeps_letters = self.territory.size <= _MOST_LETTERS_KEPT
        partitions = self.territory.partitions(_PARTITION, 2 * _PAD)
        return [_Stretches(self, pieces, keeps_letters) for pieces in partitions]

    def _steps(self, track: str, stretches: _Stretches) -> list[tuple[str, Array, Array, Array]]:
        pieces, values = stretches.pieces, stretches.values(track)
        values = values.round(1) if track == "protection" else values.round(3) * self.scale
        starts, ends = pieces["start"].to_numpy(), pieces["end"].to_numpy()
        bounds = np.append(0, (ends - starts).cumsum())
        is_first = np.append(True, values[1:] != values[:-1])
        is_first[bounds[:-1]] = True
        firsts = np.flatnonzero(is_first)
        rows_before = firsts.searchsorted(bounds)
        starts = firsts + np.repeat(starts - bounds[:-1], np.diff(rows_before))
        ends, values, found = starts + np.diff(firsts, append=len(values)), values[firsts], []
        for chrom, rows in by_contig(pieces):
            part = slice(rows_before[rows[0]], rows_before[rows[-1] + 1])
            found.append((chrom, starts[part], ends[part], values[part]))
        return found


class _Stretches:
    """Pieces of a correction's genome, padded so that every track is right within them."""

    def __init__(self, correction: Correction, pieces: pl.DataFrame, keeps_letters: bool = True):
        self.pieces = pieces
        self.windows = pieces.select("chrom", pl.col("start") - _PAD, pl.col("end") + _PAD)
        self._cuts, self._bias, self._genome = (
            correction.cuts,
            correction.bias.bias,
            correction.genome,
        )
        self._keeps_letters = keeps_letters
        self._letters: Array | None = None

    @property
    def letters(self) -> Array:
        if self._letters is not None:
            return self._letters
        letters = fetch_windows(self._genome, self.windows).letters
        if self._keeps_letters:
            self._letters = letters
        return letters

    @property
    def places(self) -> Array:
        """Index the pieces' own bases among the windows'."""
        lengths = (self.pieces["end"] - self.pieces["start"]).to_numpy()
        padding = _PAD + (2 * _PAD + 1) * np.arange(len(lengths))
        return np.arange(lengths.sum()) + np.repeat(padding, lengths)

    def values(self, track: str) -> Array:
        """Compute a track, in cuts, for the pieces' own bases."""
        observed, places = self._cuts.along(self.windows), self.places
        if track == "observed":
            return observed[places]
        letters = self.letters
        rates = self._bias.propensities(letters, self._cuts.inset)
        rates[letters == N] = 1e-6
        running = np.append(0, observed.cumsum()), np.append(0, rates.cumsum())
        if track == "protection":
            return _depletion_z(*running, places)
        expected = _expected(*running, rates, places)
        return expected if track == "expected" else observed[places] - expected


@kernel
def _expected(cuts: Array, exposure: Array, rates: Array, places: Array) -> Array:
    """Spread the cuts near each place by the bias, given the running sums of cuts and rates."""
    expected = np.empty(len(places))
    for row, place in enumerate(places):
        first, last = place - _LOCAL, place + _LOCAL + 1
        expected[row] = (
            rates[place] * (cuts[last] - cuts[first]) / (exposure[last] - exposure[first])
        )
    return expected


@kernel
def _depletion_z(cuts: Array, exposure: Array, places: Array) -> Array:
    """Say by how many standard errors the middle of each window has fewer cuts than expected."""
    scores = np.zeros(len(places))
    for row, place in enumerate(places):
        inner, outer = (
            (place - _CENTRE, place + _CENTRE + 1),
            (place - _SHOULDER, place + _SHOULDER + 1),
        )
        inside, total = cuts[inner[1]] - cuts[inner[0]], cuts[outer[1]] - cuts[outer[0]]
        share = (exposure[inner[1]] - exposure[inner[0]]) / (
            exposure[outer[1]] - exposure[outer[0]]
        )
        expected = total * min(max(share, 1e-6), 1 - 1e-6)
        if inside < expected:
            deviance = (total - inside) * math.log((total - inside) / (total - expected))
            if inside > 0:
                deviance += inside * math.log(inside / expected)
            scores[row] = math.sqrt(2 * max(deviance, 0.0))
    return scores
