"""Accuracy of known-motif enrichment, spacing and naming, on real peaks and on null sets.

Usage: python benchmarks/known_motifs.py DATA_FOLDER GENOME [small] [null] [spacing] [names]

GENOME holds hg19's chr20 and chr22. By default all four parts run; `names` takes minutes.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import epibind
from epibind.analysis.discovery.examples import Examples
from epibind.analysis.discovery.negatives import Matching, draw_negatives, genome_tiles
from epibind.analysis.enrichment.context import motif_context
from epibind.analysis.enrichment.known import Sample, known_enrichment
from epibind.analysis.enrichment.spacing import find_spacing
from epibind.commands.shared.known_library import load_library
from epibind.formats.intervals import read_intervals
from epibind.genome.alphabet import PLAIN, reverse_complement
from epibind.genome.regions import Regions, peak_windows
from epibind.motifs.families import is_factor

SMALL_SETS = {
    "GM12878": "CREB1 EGR1 MAX TCF12",
    "H1-hESC": "CREB1",
    "HepG2": "MAX REST SRF TEAD4 YY1",
    "K562": "ATF7 CREB1 MYC",
}
NULL_SETS = 100
LIBRARY = load_library(None)
rng = np.random.default_rng(0)


def windows(intervals, genome):
    return Regions.from_windows(peak_windows(intervals), genome).usable()


def enrichment(peaks, negatives, shuffled=False):
    foreground = Sample(peaks.sequences, peaks.anchors, peaks.groups)
    return known_enrichment(
        foreground, Sample(negatives), LIBRARY, shuffled=shuffled, letters=600_000
    )


def matched(peaks, tiles):
    drawn = draw_negatives(Examples.from_peaks(peaks), tiles, Matching.GC_AND_CPG, rng)
    return drawn.examples.sequences


def peaks_of(data, cell, factor):
    return read_intervals(data / "hg19" / "peaks" / f"{cell}.{factor}.conservative.narrowPeak.gz")


def small(data, genome):
    """Is the factor's own matrix, or one of its group, enriched in each half of chr20?"""
    late, found = pl.col("start") > genome.lengths["chr20"] // 2, np.zeros((2, 2), int)
    sets = [(cell, name) for cell, factors in SMALL_SETS.items() for name in factors.split()]
    for cell, factor in sets:
        intervals = peaks_of(data, cell, factor).filter(chrom="chr20")
        tiles = genome_tiles(windows(intervals, genome), genome, rng)
        matrices = [motif for motif in LIBRARY.motifs if is_factor(motif.name, factor)]
        alike = {m.motif.id for motif in matrices for m in LIBRARY.matches(motif.frequencies)}
        for half, condition in enumerate((~late, late)):
            peaks = windows(intervals.filter(condition), genome)
            enriched = set(enrichment(peaks, matched(peaks, tiles)).enriched["id"])
            hits = bool(enriched & alike), bool(enriched & {motif.id for motif in matrices})
            found[half] += hits
            if not all(hits):
                print(f"  {cell} {factor}, half {half + 1}: a like motif, its own: {hits}")
    print(
        f"of 13 sets, by half of chr20, with a like motif and with the factor's own: {found.tolist()}"
    )


def null(data, genome):
    starts = read_intervals(data / "hg19" / "gencode19_tss.bed.gz").filter(chrom="chr20")
    places = rng.integers(genome.lengths["chr20"] - 1000, size=40_000)
    anywhere = pl.DataFrame({"chrom": "chr20", "start": places, "end": places + 1})
    anywhere, promoters = (windows(read_intervals(each), genome) for each in (anywhere, starts))
    tiles = genome_tiles(anywhere.take(np.arange(1000)), genome, rng)
    counts = {kind: np.zeros(3, int) for kind in ("random", "promoters", "shuffles")}
    for number in range(NULL_SETS):
        kind, size = list(counts)[number % 5 // 2], rng.choice([200, 500, 1500])
        if kind == "promoters":
            ours = (rng.random(promoters.groups.max() + 1) < 0.5)[promoters.groups]
            peaks, others = (promoters.take(np.flatnonzero(side)) for side in (ours, ~ours))
            negatives = Sample(others.sequences, groups=others.groups).thinned(600_000).sequences
        else:
            peaks = anywhere.take(rng.choice(len(anywhere), size, replace=False))
            negatives = matched(peaks, tiles if kind == "random" else None)
        context = motif_context(peaks, [], enrichment(peaks, negatives, kind == "shuffles"))
        counts[kind] += 1, bool(context.known.groups), bool(len(context.spacing.table))
    print("null sets, those with a family, those with a spacing:", counts)
    motifs = epibind.load_motifs("jaspar:GATA1,FOXA1,SP1,ELK4,CEBPB,NFYA,MAX,TEAD4")
    sets = (anywhere.take(rng.choice(len(anywhere), 1500, replace=False)) for _ in range(20))
    spaced = sum(bool(len(find_spacing(motifs, each.sequences).table)) for each in sets)
    print(f"random sets with a spacing among eight given motifs: {spaced} of 20")


def spacing(data, genome):
    """Plant GATA and AP-1 sites at a random gap, in a share of real peaks."""
    intervals = peaks_of(data, "K562", "EP300")
    tiles = genome_tiles(windows(intervals, genome), genome, rng)
    for share in (0.01, 0.02, 0.05):
        found = 0
        for _ in range(5):
            peaks, gap = windows(intervals, genome), int(rng.integers(3, 40))
            for row in np.flatnonzero(rng.random(len(peaks)) < share):
                pair = PLAIN.encode(f"AGATAAG{''.join(rng.choice(list('ACGT'), gap))}ATGACTCAT")
                start = rng.integers(20, 120)
                peaks.sequences[row][start : start + len(pair)] = (
                    reverse_complement(pair) if row % 2 else pair
                )
            context = motif_context(peaks, [], enrichment(peaks, matched(peaks, tiles)))
            found += any(
                abs(distance - gap - 8) <= 2 for distance in context.spacing.table["distance"]
            )
        print(f"planted in {share:.0%} of {len(peaks):,} peaks: found in {found} of 5")


def names(data, genome):
    files = [
        *(data / "hg19" / "peaks").glob("*.conservative.*"),
        *(data / "peak_sequences").glob("*bp*.fa.gz"),
    ]
    for file in sorted(
        file for file in files if file.stat().st_size > 1000 and "_m." not in file.name
    ):
        found = epibind.discover(
            file, genome=genome if "narrowPeak" in file.name else None, max_motifs=1
        )
        print(file.name, found.report().headline, sep=": ", flush=True)


if __name__ == "__main__":
    for part in (small, null, spacing, names):
        if part.__name__ in sys.argv[3:] or not sys.argv[3:]:
            part(Path(sys.argv[1]), epibind.load_genome(sys.argv[2]))
