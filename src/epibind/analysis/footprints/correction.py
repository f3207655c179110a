"""Observed, expected and corrected cuts along open regions, and how protected each base is."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl
from scipy.special import xlogy

from epibind.analysis.footprints.bias import MARGIN
from epibind.analysis.footprints.bias_choice import ChosenBias
from epibind.genome.alphabet import N
from epibind.genome.cuts import Cuts
from epibind.genome.intervals import by_contig
from epibind.genome.source import Genome, fetch_windows
from epibind.motifs.scanning.territory import Territory
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.results import Result
from epibind.stats.folds import evenly_spaced
from epibind.stats.ranges import expand_ranges, sliding_sums

TRACKS = ("observed", "expected", "corrected", "protection")
LOGO_REACH = 12
_LOCAL = 50
_CENTRE, _SHOULDER = 10, 35
_PAD = _LOCAL + MARGIN
_PARTITION = 500_000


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
        """Batches of contig, starts, ends and values, with runs of one value joined."""
        partitions = self.territory.partitions(_PARTITION, 2 * _PAD)
        for found in ordered_map(partial(self._steps, track), partitions):
            yield from found

    def table(self, chrom: str, start: int, end: int) -> pl.DataFrame:
        """Every track by base, over any stretch."""
        _, places, values = self._values(pl.DataFrame({"chrom": chrom, "start": start, "end": end}))
        columns = {track: values(track)[places] for track in TRACKS}
        return pl.DataFrame({"position": np.arange(start, end)} | columns)

    @cached_property
    def letter_excess(self) -> Array:
        """Before and after correction, by offset from a cut and letter: log2 observed over expected."""
        pieces = self.territory.pieces(1000)
        letters, places, values = self._values(pieces[evenly_spaced(len(pieces), 500)])
        observed = values("observed")
        flat = sliding_sums(observed, _LOCAL) / (2 * _LOCAL + 1)
        seen, uniform, expected = (
            np.array(
                [
                    np.bincount(letters[places + offset], weights[places], N + 1)[:4] + self.scale
                    for offset in range(-LOGO_REACH, LOGO_REACH + 1)
                ]
            )
            for weights in (observed, flat, values("expected"))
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

    def _values(self, pieces: pl.DataFrame) -> tuple[Array, Array, Any]:
        """The padded pieces' letters, the places of the pieces' own bases, and tracks by name."""
        windows = pieces.select("chrom", pl.col("start") - _PAD, pl.col("end") + _PAD)
        sequences, observed = fetch_windows(self.genome, windows), self.cuts.along(windows)
        rates = self.bias.bias.propensities(sequences.letters, self.cuts.inset)
        rates[sequences.letters == N] = 1e-6
        places, _ = expand_ranges(sequences.starts + _PAD, sequences.bounds[1:] - 1 - _PAD)

        def values(track: str) -> Array:
            if track == "protection":
                return _protection(observed, rates)
            if track == "observed":
                return self.scale * observed
            expected = rates * sliding_sums(observed, _LOCAL) / sliding_sums(rates, _LOCAL)
            return self.scale * (expected if track == "expected" else observed - expected)

        return sequences.letters, places, values

    def _steps(self, track: str, pieces: pl.DataFrame) -> list[tuple[str, Array, Array, Array]]:
        _, places, values = self._values(pieces)
        positions, owners = expand_ranges(pieces["start"].to_numpy(), pieces["end"].to_numpy())
        own = values(track)[places]
        own = own.round(1) if track == "protection" else (own / self.scale).round(3) * self.scale
        firsts = np.flatnonzero(
            (np.diff(own, prepend=np.nan) != 0) | (np.diff(owners, prepend=-1) != 0)
        )
        starts, ends = positions[firsts], positions[firsts] + np.diff(firsts, append=len(own))
        found = []
        for chrom, rows in by_contig(pieces):
            part = slice(*np.searchsorted(owners[firsts], [rows[0], rows[-1] + 1]))
            found.append((chrom, starts[part], ends[part], own[firsts[part]]))
        return found


def _protection(observed: Array, rates: Array) -> Array:
    """By how many standard errors the middle of a window has fewer cuts than the bias expects."""
    inside, total = sliding_sums(observed, _CENTRE), sliding_sums(observed, _SHOULDER)
    due = total * (sliding_sums(rates, _CENTRE) / sliding_sums(rates, _SHOULDER)).clip(
        1e-6, 1 - 1e-6
    )
    scores, short = np.zeros(len(observed)), inside < due
    inside, total, due = inside[short], total[short], due[short]
    deviance = xlogy(inside, inside / due) + xlogy(total - inside, (total - inside) / (total - due))
    scores[short] = np.sqrt(2 * deviance.clip(0))
    return scores
