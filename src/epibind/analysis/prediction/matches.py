"""A motif's bound and unbound matches, as two sets of sites."""

import polars as pl

from epibind.analysis.prediction.determinants import MOST_SITES
from epibind.genome.intervals import overlaps_any
from epibind.genome.source import Genome
from epibind.motifs.background import Background
from epibind.motifs.models import UNIFORM
from epibind.motifs.motif import Motif
from epibind.motifs.scanning.scan import DEFAULT_P_VALUE
from epibind.motifs.scanning.scanner import Scanner
from epibind.motifs.scanning.territory import Territory
from epibind.stats.folds import evenly_spaced

_NEAR, _FAR = 50, 500
"""A match this near a summit is bound, and one this far from any peak is not."""

_PIECE, _PIECES = 100_000, 1000
"""A hundred megabases hold more unbound matches than are used."""


def bound_and_unbound(
    peaks: pl.DataFrame, motif: Motif, genome: Genome
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Give the centres of matches at peaks and far from any, on contigs that have peaks.

    Both are drawn evenly, since choosing the best would itself set them apart.
    """
    start, end, summit = pl.col("start"), pl.col("end"), pl.col("summit")
    near = peaks.select(
        "chrom",
        start=pl.coalesce(summit - _NEAR, start).clip(0),
        end=pl.coalesce(summit + _NEAR, end),
    )
    pieces = Territory.of_genome(genome, None, peaks["chrom"].unique().to_list()).pieces(_PIECE)
    sets = []
    for regions in (near, pieces[evenly_spaced(len(pieces), _PIECES)]["chrom", "start", "end"]):
        territory = Territory.of_genome(genome, regions, None)
        background = Background.of(territory.sample(), UNIFORM)
        scanner = Scanner.of_motifs([motif], background, DEFAULT_P_VALUE, lenient=True)
        hits = pl.concat(scanner.batches(territory))
        centre = (start + end) // 2
        sets.append(hits.select("chrom", start=centre, end=centre + 1).unique(maintain_order=True))
    sets[1] = sets[1].filter(~overlaps_any(sets[1], peaks.with_columns(start - _FAR, end + _FAR)))
    bound, unbound = (found[evenly_spaced(len(found), MOST_SITES)] for found in sets)
    return bound, unbound
