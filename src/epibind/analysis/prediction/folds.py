"""Which parts of the genome are held out from which fits."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from epibind.analysis.prediction.bins import BIN, PIECE
from epibind.analysis.prediction.labels import ProfiledCells
from epibind.genome.contigs import first_few
from epibind.genome.folds import block_folds, chromosome_folds
from epibind.genome.intervals import merged, on_one_axis, overlaps_any
from epibind.motifs.scanning.territory import Territory
from epibind.runtime.errors import InputError
from epibind.runtime.progress import remark
from epibind.stats.ranges import expand_ranges

FOLDS = 4
UNTRAINED = FOLDS
"""This is the fold of test chromosomes, and of any other place that nothing is trained on."""

LEAST_PEAKS = 20
"""Fewer would leave a fold with next to none."""

_MISSED_PEAKS = 5
"""A contig that should hold this many peaks has none by chance less than once in a hundred."""

_PIECES_PER_FOLD = 16
"""Even a small territory is cut finely enough to be dealt into blocks."""


@dataclass(frozen=True, eq=False)
class FoldPlan:
    pieces: pl.DataFrame
    """The territory, with a `fold` for each piece."""
    tested: Sequence[int]
    """The folds on which performance is measured."""
    description: str

    @classmethod
    def of(
        cls, territory: Territory, cells: Sequence[ProfiledCells], test_chroms: Collection[str]
    ) -> Self:
        """Make folds of whole contigs where there are enough, and else of long blocks."""
        length = territory.size // (_PIECES_PER_FOLD * FOLDS) // BIN * BIN
        pieces = territory.pieces(int(np.clip(length, BIN, PIECE))).select("chrom", "start", "end")
        summits = pl.concat([cell.summits for cell in cells])
        is_assayed = assayed(pieces, summits)
        pieces, bare = pieces.filter(is_assayed), pieces.filter(~is_assayed)
        is_test = pl.col("chrom").is_in(list(test_chroms))
        trained, untrained = pieces.filter(~is_test), pieces.filter(is_test)
        if test_chroms and not overlaps_any(summits, untrained).any():
            raise InputError("No peak lies on the --test-chroms. Choose contigs that have peaks.")
        summits = summits.filter(overlaps_any(summits, trained))
        if len(summits) < LEAST_PEAKS:
            raise InputError(
                f"Only {len(summits)} peaks lie in what is trained on, and it takes {LEAST_PEAKS}. "
                "Check --chroms, --test-chroms and the genome build."
            )
        if len(bare):
            names = bare["chrom"].unique(maintain_order=True)
            remark(
                f"Contigs without a peak are not trained on: {len(names):,} ({first_few(names)})."
            )
        folds, description = chromosome_folds(trained, summits, FOLDS), "chromosomes, in four folds"
        if folds is None:
            folds = block_folds(trained, summits, FOLDS)
            description = "blocks of the genome, in four folds"
        parts = trained.with_columns(fold=folds), untrained.with_columns(fold=UNTRAINED)
        pieces = pl.concat(parts, how="vertical_relaxed")
        if test_chroms:
            return cls(pieces, [UNTRAINED], ", ".join(test_chroms))
        return cls(pieces, range(FOLDS), description)

    @property
    def layout(self) -> pl.DataFrame:
        """Join the pieces that are trained on into the longest stretches of one fold."""
        stretches = [
            merged(self.pieces.filter(fold=fold).with_columns(pl.col("end") + 1)).with_columns(
                pl.col("end") - 1, fold=pl.lit(fold, pl.Int64)
            )
            for fold in range(FOLDS)
        ]
        return pl.concat(stretches).sort("chrom", "start")

    def outside(self, folds: Collection[int]) -> pl.DataFrame:
        """Give the pieces that may be trained on while `folds` are held out."""
        return self.pieces.filter(~pl.col("fold").is_in([*folds, UNTRAINED]))


def assayed(pieces: pl.DataFrame, summits: pl.DataFrame) -> pl.Series:
    """Tell which pieces lie on contigs that the peaks speak for.

    A contig without any peak was most likely left out of the peak file. The exception is a
    fragmented assembly, where most contigs are too short to be sure of one.
    """
    lengths = pieces.group_by("chrom").agg(bases=(pl.col("end") - pl.col("start")).sum())
    counts = summits.filter(overlaps_any(summits, pieces))["chrom"].value_counts()
    contigs = lengths.join(counts, "chrom", "left").with_columns(pl.col("count").fill_null(0))
    peaks, bases = pl.col("count"), pl.col("bases")
    is_short = bases * peaks.sum() < _MISSED_PEAKS * bases.filter(peaks > 0).sum()
    is_fragmented = 2 * peaks.filter(is_short).sum() > peaks.sum()
    kept = contigs.filter(
        pl.col("chrom").is_in(summits["chrom"].implode()) | (is_short & is_fragmented)
    )
    return pieces["chrom"].is_in(kept["chrom"].implode())


def with_folds(pieces: pl.DataFrame, layout: pl.DataFrame) -> pl.DataFrame:
    """Cut pieces where the fold of a sorted `layout` changes, and give each its fold."""
    if layout.is_empty():
        return pieces.select("chrom", "start", "end", fold=UNTRAINED)
    (starts, ends), (firsts, lasts) = on_one_axis(pieces, layout)
    origins = starts - pieces["start"].to_numpy()
    # A contig may end within a bin, which must not be cut.
    edges = np.unique(np.concatenate([starts, firsts, lasts + -layout["end"].to_numpy() % BIN]))
    at, rows = expand_ranges(np.searchsorted(edges, starts), np.searchsorted(edges, ends))
    cut_starts = edges[at]
    cut_ends = np.minimum(np.append(edges, ends.max())[at + 1], ends[rows])
    stretch = np.searchsorted(firsts, cut_starts, side="right") - 1
    inside = (stretch >= 0) & (cut_starts < lasts[stretch])
    return pl.DataFrame(
        {
            "chrom": pieces["chrom"].gather(rows),
            "start": cut_starts - origins[rows],
            "end": cut_ends - origins[rows],
            "fold": np.where(inside, layout["fold"].to_numpy()[stretch], UNTRAINED),
        }
    )
