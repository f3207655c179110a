"""FLR against D-s between two cell types, where both are open and at equal depth."""

from dataclasses import replace

import numpy as np
import polars as pl

from epibind.analysis.footprints.model import score_sites
from epibind.analysis.footprints.open_regions import open_regions
from epibind.analysis.footprints.sites import CutMap
from epibind.analysis.footprints.training import Trained
from epibind.genome.cuts import Cuts
from epibind.genome.intervals import overlaps_any


def compare_cell_types(
    sites: pl.DataFrame, trained: Trained, first: CutMap, other: Cuts, seed: int
) -> pl.DataFrame:
    """Score the sites in shared open regions, in the first and in the `other` cells."""
    rng, least = np.random.default_rng(seed), min(first.cuts.total, other.total)
    equal = [cuts.thinned(least / cuts.total, rng) for cuts in (first.cuts, other)]
    lengths = first.genome.lengths if first.genome else None
    for cuts in equal:
        sites = sites.filter(overlaps_any(sites, open_regions(cuts, lengths)))
    if not len(sites):
        scores = dict.fromkeys(("flr", "ds", "other_flr", "other_ds"), 0)
        return sites.select("chrom", "start", "end", "name", "score", "strand", **scores)
    ours, theirs = (
        score_sites(trained.by_fold, sites["fold"].to_numpy(), sites, replace(first, cuts=cuts))
        for cuts in equal
    )
    return ours[:, :"ds"].with_columns(other_flr=theirs["flr"], other_ds=theirs["ds"])
