"""What `discover` finds in real sets whose answer is known, and in sets that have none.

Usage: python benchmarks/discovery_sets.py DATA_FOLDER [small] [selex] [names] [null] [spacing]

small     13 weak sets and NANOG, on each half of chr20
selex     five HT-SELEX sets, against shuffles and against round 0 with the constant flanks
names     the family of every real set's main motif
null      random windows against the genome, places around TSSs against their like, and unbound
          DNA against its shuffles
spacing   GATA and AP-1 sites planted at a random gap in a share of real peaks
"""

import sys
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl
from tables import publish

import epibind
from epibind.commands.discover.text import conclusion
from epibind.formats.intervals import read_intervals
from epibind.genome.alphabet import PLAIN, reverse_complement
from epibind.genome.regions import Regions, peak_windows
from epibind.genome.source import MemoryGenome

SMALL = {
    "GM12878": ["CREB1", "EGR1", "MAX", "TCF12"],
    "H1-hESC": ["CREB1"],
    "HepG2": ["MAX", "REST", "SRF", "TEAD4", "YY1"],
    "K562": ["ATF7", "CREB1", "MYC"],
}
NULL_SETS, PLANTINGS = 50, 3

# The kind of model changes neither which motifs are found nor their sites.
discover = partial(epibind.discover, model="pwm", threads=1)


@cache
def hg19(data, *names):
    genomes = [epibind.load_genome(data / f"hg19/{name}.fa.gz") for name in names]
    return MemoryGenome(
        {name: each.fetch(name, 0, end) for each in genomes for name, end in each.lengths.items()}
    )


def peaks_of(data, cell, factor):
    return read_intervals(data / f"hg19/peaks/{cell}.{factor}.conservative.narrowPeak.gz")


def described(found):
    return "; ".join(
        f"{each.motif.name} {each.motif.consensus} {each.support.peak_share:.0%}/"
        f"{each.support.negative_share:.0%}"
        for each in found.findings
    )


def small(data):
    genome, rows = hg19(data, "chr20"), []
    sets = [(cell, factor, factor) for cell, factors in SMALL.items() for factor in factors]
    for half in ("First", "Second"):
        chosen = (pl.col("start") > genome.lengths["chr20"] // 2) == (half == "Second")
        reported, enriched = [], []
        for cell, name, factor in [*sets, ("H1-hESC", "NANOG", "POU5F1::SOX2")]:
            peaks = peaks_of(data, cell, name).filter(chosen, chrom="chr20")
            found = discover(peaks, genome=genome, factor=factor)
            check = found.context.factor
            reported.append(check.presence == "found")
            enriched.append(check.row["family"] in found.context.known.enriched["family"])
            print(cell, name, check.presence, enriched[-1], described(found), flush=True)
        rows.append([half, sum(reported[:-1]), sum(enriched[:-1]), "yes" if reported[-1] else "no"])
    header = ["Half of chr20", "Motif reported, of 13", "Family enriched", "OCT4::SOX2 in NANOG's"]
    publish("discovery-small", header, rows)


def selex(data):
    rows = []
    for factor, left, right, *_ in pl.read_csv(
        data / "selex/flanks_and_peers.tsv", separator="\t"
    ).rows():
        reads = pl.read_csv(data / f"selex/{factor}_htselex.tsv.gz", separator="\t")
        selected, pool = (reads.filter(selected=kept)["sequence"].to_list() for kept in (1, 0))
        rows.append([factor])
        for options in ({}, {"background": pool, "left_flank": left, "right_flank": right}):
            found = discover(selected, factor=factor, max_motifs=1, **options)
            rows[-1].append(f"{found.motifs[0].consensus}, {found.context.factor.presence}")
    publish("discovery-selex", ["Factor", "Against shuffles", "Against round 0, with flanks"], rows)


def names(data):
    genome, sets = hg19(data, "chr20", "chr22_partial"), {}
    for path in sorted((data / "hg19/peaks").glob("*.conservative.*")):
        sets[path.name.split(".con")[0]] = path, genome
    for path in sorted((data / "peak_sequences").glob("*.fa.gz")):
        if not path.name.endswith(("_E.fa.gz", "_EF.fa.gz")):
            sets[path.name] = path, None
    for name, (path, source) in sets.items():
        alphabet = "methyl" if name.endswith("_m.fa.gz") else None
        try:
            found = discover(path, genome=source, alphabet=alphabet, max_motifs=1)
        except epibind.InputError as error:
            print(name, error, sep=" | ")
        else:
            print(name, conclusion(found).headline, described(found), sep=" | ", flush=True)


def null(data):
    genome = hg19(data, "chr20")
    starts = read_intervals(data / "hg19/gencode19_tss.bed.gz").filter(chrom="chr20")["start"]

    def windows(places):
        return pl.DataFrame({"chrom": "chr20", "start": places, "end": places + 200})

    def anywhere(seed):
        rng = np.random.default_rng(seed)
        places = rng.integers(10**5, 6 * 10**7, rng.choice([100, 300, 1000]))
        return discover(windows(places), genome=genome, seed=seed)

    def promoters(seed):
        rng = np.random.default_rng(seed)
        places = rng.permutation(starts.unique().sort().to_numpy())
        ours, theirs = np.array_split(places + rng.integers(-300, 100, len(places)), 2)
        ours = ours[: rng.choice([100, 300, 1000])]
        return discover(windows(ours), genome=genome, background=windows(theirs), seed=seed)

    unbound = sorted((data / "discovery").glob("*.genomic.fa.gz"))
    kinds = {
        "Random windows, against the genome": map(anywhere, range(NULL_SETS)),
        "Places around TSSs, against their like": map(promoters, range(NULL_SETS)),
        "Unbound DNA, against its shuffles": (
            discover(path, seed=seed) for path in unbound for seed in (2, 3)
        ),
    }
    rows = []
    for kind, runs in kinds.items():
        counts = [
            (True, bool(each.findings), bool(each.context.known.groups), len(each.spacing) > 0)
            for each in runs
        ]
        rows.append([kind, *np.sum(counts, axis=0)])
    publish("discovery-null", ["Null sets", "Runs", "A motif", "A known family", "A spacing"], rows)


def spacing(data):
    genome, rng, rows = hg19(data, "chr20", "chr22_partial"), np.random.default_rng(0), []
    places = peak_windows(peaks_of(data, "K562", "EP300"))
    for share in (0.01, 0.02, 0.05):
        recovered = 0
        for _ in range(PLANTINGS):
            peaks, gap = Regions.from_windows(places, genome).usable(), int(rng.integers(3, 40))
            for row in np.flatnonzero(rng.random(len(peaks)) < share):
                pair = PLAIN.encode(f"AGATAAG{''.join(rng.choice(list('ACGT'), gap))}ATGACTCAT")
                start = rng.integers(20, 120)
                peaks.sequences[row][start : start + len(pair)] = (
                    reverse_complement(pair) if row % 2 else pair
                )
            distances = discover(peaks).spacing["distance"]
            recovered += any(abs(distance - gap - 8) <= 2 for distance in distances)
        rows.append([f"{share:.0%} of {len(peaks):,}", f"{recovered} of {PLANTINGS}"])
    publish("discovery-spacing", ["Peaks with the pair", "Spacing found"], rows)


if __name__ == "__main__":
    for part in (small, selex, names, null, spacing):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(Path(sys.argv[1]))
