"""A simulated cell type's ChIP-seq reads and ATAC-seq fragments."""

import numpy as np
import polars as pl

from epibind.analysis.simulate.cell_type import CHROM, OPEN_REACH, CellType

_READ = 36
_EDGE = 600
_PROTECTED_REACH, _PROTECTED_RATE = 10, 0.25
_TN5_MIDDLE = 4
_TN5_LETTERS = {-6: "C", -4: "G", -3: "C", -1: "T", 1: "A", 3: "G", 4: "C", 6: "G"}
"""Favoured letters by their distance from the middle of the insertion, roughly as for real Tn5."""


def chip_reads(cell: CellType, per_site: float = 150, seed: int = 0) -> pl.DataFrame:
    """Draw reads around the bound sites, and a thin background, as BED."""
    rng, length = np.random.default_rng([2, seed]), cell.genome.lengths[CHROM]
    bound = cell.sites.filter("bound")
    counts = rng.poisson(per_site * rng.gamma(6, 1 / 6, len(bound)))
    centres = np.repeat((bound["start"] + bound["end"]).to_numpy() // 2, counts)
    centres = np.append(centres, rng.integers(_EDGE, length - _EDGE, length // 60))
    reverse, upstream = rng.random(len(centres)) < 0.5, rng.gamma(4, 14, len(centres)).astype(int)
    starts = np.where(reverse, centres + upstream - _READ, centres - upstream).clip(
        0, length - _READ
    )
    columns = {"start": starts, "end": starts + _READ, "name": ".", "score": 0}
    return pl.DataFrame({"chrom": CHROM} | columns | {"strand": np.where(reverse, "-", "+")}).sort(
        "start"
    )


def atac_fragments(cell: CellType, count: int = 400_000, seed: int = 0) -> pl.DataFrame:
    """Draw unshifted fragments. Open regions are cut ten times as much, and bound sites are spared."""
    rng, letters = np.random.default_rng([3, seed]), cell.genome.contigs[CHROM]
    rates, centres = (
        np.ones(len(letters)),
        (cell.sites["start"] + cell.sites["end"]).to_numpy() // 2,
    )
    for offset, letter in _TN5_LETTERS.items():
        rates[np.roll(letters, -offset) == "ACGT".index(letter)] *= 1.8
    is_open, bound = cell.sites["open"].to_numpy(), cell.sites["bound"].to_numpy()
    around = centres[is_open, None] + np.arange(-OPEN_REACH // 2, OPEN_REACH // 2)
    rates[around] *= rng.gamma(5, 2, (len(around), 1))
    rates[centres[bound, None] + np.arange(-_PROTECTED_REACH, _PROTECTED_REACH)] *= _PROTECTED_RATE
    rates[:_EDGE] = rates[-_EDGE:] = 0
    cuts = np.repeat(np.arange(len(letters)), rng.multinomial(2 * count, rates / rates.sum()))
    # Cuts are paired with others nearby.
    pairs = np.sort(cuts[np.argsort(cuts + rng.uniform(0, 300, len(cuts)))].reshape(-1, 2))
    columns = {"start": pairs[:, 0] - _TN5_MIDDLE, "end": pairs[:, 1] + _TN5_MIDDLE + 1}
    return pl.DataFrame({"chrom": CHROM} | columns).sort("start")
