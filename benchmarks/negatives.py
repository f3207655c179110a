"""Each kind of training negatives, judged on held-out peaks against GC-matched windows.

Usage: python benchmarks/negatives.py HG19_FOLDER. Uses every experiment with 400 peaks on chr20.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import epibind
from epibind.formats.intervals import read_intervals
from epibind.genome.background import Tiles, gc_strata, match_strata, sample_genome
from epibind.genome.regions import peak_windows
from epibind.genome.source import fetch_windows
from epibind.stats.curves import Curve

KINDS = ("gc", "uniform", "shuffled")


def errors(peaks, genome):
    """Trains on the chromosome's first half, and tests on its second."""
    rng, late = np.random.default_rng(0), pl.col("start") > genome.lengths["chr20"] // 2
    bound = fetch_windows(genome, peak_windows(peaks.filter(late)))
    tiles = Tiles(sample_genome(genome, peaks, 10**8, rng), 200)
    chosen = match_strata(
        np.tile(gc_strata(bound.composition), 3), gc_strata(tiles.composition), rng
    )
    unbound = tiles.take(chosen[chosen >= 0], 200)
    for kind in KINDS:
        motifs = epibind.discover(
            peaks.filter(~late), genome=genome, negatives=kind, max_motifs=1
        ).motifs
        scores = (
            [motifs[0].scorer().best_sites(part).score for part in (bound, unbound)]
            if motifs
            else None
        )
        yield 1 - Curve.of(*scores).auroc if scores else 0.5


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    chr20 = epibind.load_genome(folder / "chr20.fa.gz")
    files = [
        file
        for file in sorted((folder / "peaks").glob("*.conservative.*"))
        if file.stat().st_size > 1000
    ]
    sets = [own for file in files if len(own := read_intervals(file).filter(chrom="chr20")) >= 400]
    table = np.array([list(errors(peaks, chr20)) for peaks in sets])
    learned = table[(table < 0.5).all(axis=1)]
    print(f"{len(sets)} sets; all kinds give a motif in {len(learned)}")
    for kind, every, own in zip(KINDS, table.T, learned.T, strict=True):
        print(
            f"{kind}: no motif in {(every == 0.5).sum()}; mean error {every.mean():.3f}, or "
            f"{own.mean():.3f}"
        )
