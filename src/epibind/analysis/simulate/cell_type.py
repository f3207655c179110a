"""A small cell type: a genome, its bisulfite calls, and the ChIP-seq peaks of one factor."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from epibind.analysis.simulate.methylation import bisulfite_calls, cpg_levels
from epibind.genome.alphabet import PLAIN, T, cpg_starts, reverse_complement
from epibind.genome.source import MemoryGenome
from epibind.runtime.errors import require_choice
from epibind.runtime.jit import Array

CHROM = "chr1"
CRE = "RTGACGTCAY"
_SPACING = 1000
OPEN_REACH = 300
_CODES = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "N": "ACGT"}
_BINDING_BY_STATE = {"inhibits": (0.9, 0.03), "promotes": (0.1, 0.9), "none": (0.6, 0.6)}
"""The chance of binding where no molecule of the site is methylated, and where all are."""


@dataclass(frozen=True, eq=False)
class CellType:
    genome: MemoryGenome
    calls: pl.DataFrame
    """Per cytosine: chrom, position, methylated, unmethylated."""
    peaks: pl.DataFrame
    """chrom, start, end, signal, summit."""
    sites: pl.DataFrame
    """Every planted site: chrom, start, end, open, level, methylated, bound.

    The level is the share of its molecules that hold a methylated CpG; over half is methylated.
    """


def simulate_cell_type(
    *,
    sites: int = 3000,
    words: tuple[str, ...] = (CRE,),
    effect: str = "inhibits",
    closed_binding: float = 0.3,
    genome_seed: int = 0,
    seed: int = 0,
) -> CellType:
    """Plant `words` a kilobase apart, and bind them according to their methylation.

    Half of the sites lie in open regions, which are mostly unmethylated. The others are bound only
    `closed_binding` times as often, so regional methylation goes with binding whatever `effect`
    the site's own has. Cell types of one `genome_seed` share their genome.
    """
    require_choice("effect", effect, _BINDING_BY_STATE)
    letters, starts, widths = _genome(sites, words, np.random.default_rng([0, genome_seed]))
    rng = np.random.default_rng([1, seed])
    is_open = rng.random(sites) < 0.5
    cpgs = np.flatnonzero(cpg_starts(letters))
    nearest = np.minimum(cpgs // _SPACING, sites - 1)
    in_open = is_open[nearest] & (np.abs(cpgs - starts[nearest]) < OPEN_REACH)
    levels = cpg_levels(cpgs, in_open, rng)
    in_site = (cpgs >= starts[nearest]) & (cpgs + 2 <= (starts + widths)[nearest])
    site_levels = 1 - np.exp(np.bincount(nearest[in_site], np.log1p(-levels[in_site]), sites))

    chance = np.interp(site_levels, [0, 1], _BINDING_BY_STATE[effect])
    bound = rng.random(sites) < chance * np.where(is_open, 1, closed_binding)
    summits = (starts + widths // 2 + rng.normal(0, 12, sites).round().astype(int))[bound]
    signal = (np.sqrt(chance[bound]) * rng.lognormal(3, 0.6, len(summits))).round(2)
    peaks = pl.DataFrame({"signal": signal, "summit": summits})
    return CellType(
        MemoryGenome({CHROM: letters}),
        bisulfite_calls(CHROM, cpgs, levels, rng),
        peaks.select(chrom=pl.lit(CHROM), start=summits - 125, end=summits + 125).hstack(peaks),
        pl.DataFrame(
            {"chrom": CHROM, "start": starts, "end": starts + widths}
            | {"open": is_open, "level": site_levels, "methylated": site_levels > 0.5}
            | {"bound": bound}
        ),
    )


def _genome(
    sites: int, words: tuple[str, ...], rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    letters = rng.choice(np.arange(4, dtype=np.uint8), sites * _SPACING, p=[0.27, 0.23, 0.23, 0.27])
    cpgs = np.flatnonzero(cpg_starts(letters))
    letters[cpgs[rng.random(len(cpgs)) < 0.5]] = T  # as in vertebrates, CpG is depleted
    starts = np.arange(sites) * _SPACING + rng.integers(400, 600, sites)
    chosen = rng.integers(len(words), size=sites)
    for index, word in enumerate(words):
        places = starts[chosen == index]
        columns = [rng.choice(PLAIN.encode(_CODES.get(code, code)), len(places)) for code in word]
        planted = np.column_stack(columns)
        mutated = rng.random(planted.shape) < 0.04
        planted[mutated] = rng.integers(4, size=mutated.sum())
        flipped = rng.random(len(places)) < 0.5
        planted[flipped] = reverse_complement(planted[flipped])
        letters[places[:, None] + np.arange(len(word))] = planted
    return letters, starts, np.array([len(word) for word in words])[chosen]
