"""FLR against D-s between two cell types, where both are open and at equal depth."""

import numpy as np
import polars as pl

from epibind.analysis.footprints.model import score_sites
from epibind.analysis.footprints.open_regions import open_regions
from epibind.analysis.footprints.training import Trained
from epibind.genome.cuts import Cuts
from epibind.genome.intervals import overlaps_any
from epibind.genome.source import Genome


def compare_cell_types(
    sites: pl.DataFrame, trained: Trained, both: tuple[Cuts, Cuts], genome: Genome | None, seed: int
) -> pl.DataFrame:
    """Score the sites in shared open regions, in the first and in the `other` cells."""
    rng, least = np.random.default_rng(seed), min(cuts.total for cuts in both)
    equal = [cuts.thinned(least / cuts.total, rng) for cuts in both]
    for cuts in equal:
        sites = sites.filter(
            overlaps_any(sites, open_regions(cuts, genome.lengths if genome else None))
        )
    first, other = (
        score_sites(trained.by_fold, sites["fold"].to_numpy(), sites, cuts, genome)
        for cuts in equal
    )
    return first.drop("probability").with_columns(other_flr=other["flr"], other_ds=other["ds"])
