"""What `discover` finds in real sets whose answer is known, and in sets that have none.

Usage: python benchmarks/discovery_sets.py DATA_FOLDER [small] [check] [selex] [families] [null]

small     13 weak sets and NANOG, on the first half of chr20; `check` takes the second half
selex     five HT-SELEX sets, against shuffles and against round 0 with the constant flanks
families  the headline of every real set
null      50 sets of random windows against the genome, and 50 around TSSs against their like
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import epibind
from epibind.commands.discover.text import conclusion
from epibind.formats.intervals import read_intervals
from epibind.genome.source import MemoryGenome

SMALL = {
    "GM12878": ["CREB1", "EGR1", "MAX", "TCF12"],
    "H1-hESC": ["CREB1"],
    "HepG2": ["MAX", "REST", "SRF", "TEAD4", "YY1"],
    "K562": ["ATF7", "CREB1", "MYC"],
}


def in_memory(*paths):
    genomes = [epibind.load_genome(path) for path in paths]
    return MemoryGenome(
        {name: each.fetch(name, 0, end) for each in genomes for name, end in each.lengths.items()}
    )


def described(found):
    return "; ".join(
        f"{each.motif.name} {each.motif.consensus} {each.support.peak_share:.0%}/"
        f"{each.support.negative_share:.0%}"
        for each in found.findings
    )


def small(data, late=False):
    genome, reported, enriched = in_memory(data / "hg19/chr20.fa.gz"), 0, 0
    sets = [(cell, factor, factor) for cell, factors in SMALL.items() for factor in factors]
    for cell, name, factor in [*sets, ("H1-hESC", "NANOG", "POU5F1::SOX2")]:
        peaks = read_intervals(data / f"hg19/peaks/{cell}.{name}.conservative.narrowPeak.gz")
        half = (pl.col("start") > genome.lengths["chr20"] // 2) == late
        found = epibind.discover(peaks.filter(half, chrom="chr20"), genome=genome, factor=factor)
        check, known = found.context.factor, found.context.known
        is_enriched = check.row["family"] in known.enriched["family"]
        if name != "NANOG":
            reported, enriched = reported + (check.presence == "found"), enriched + is_enriched
        print(
            cell, name, len(found.peaks), check.presence, is_enriched, described(found), flush=True
        )
    print(f"Of {len(sets)}: motif reported in {reported}, family enriched in {enriched}")


def selex(data):
    for factor, left, right, *_ in pl.read_csv(
        data / "selex/flanks_and_peers.tsv", separator="\t"
    ).rows():
        reads = pl.read_csv(data / f"selex/{factor}_htselex.tsv.gz", separator="\t")
        selected, pool = (reads.filter(selected=kept)["sequence"].to_list() for kept in (1, 0))
        for options in ({}, {"background": pool, "left_flank": left, "right_flank": right}):
            found = epibind.discover(selected, factor=factor, **options)
            print(factor, list(options), found.context.factor.rank, described(found), flush=True)


def families(data):
    genome = in_memory(data / "hg19/chr20.fa.gz", data / "hg19/chr22_partial.fa.gz")
    for path in sorted((data / "hg19/peaks").glob("*.conservative.*")):
        found = epibind.discover(path, genome=genome, model="pwm", max_motifs=1)
        print(path.name.split(".con")[0], conclusion(found).headline, described(found), flush=True)
    for path in sorted((data / "peak_sequences").glob("*.fa.gz")):
        if not path.name.endswith(("_m.fa.gz", "_E.fa.gz", "_EF.fa.gz")):
            found = epibind.discover(path, model="pwm", max_motifs=1)
            print(path.name, conclusion(found).headline, described(found), flush=True)


def null(data):
    genome, alarms = in_memory(data / "hg19/chr20.fa.gz"), 0
    starts = read_intervals(data / "hg19/gencode19_tss.bed.gz").filter(chrom="chr20")["start"]
    for seed in range(100):
        rng = np.random.default_rng(seed)
        count = rng.choice([100, 300, 1000])
        if seed % 2:
            places, others = rng.integers(10**5, 6 * 10**7, count), None
        else:
            shuffled = rng.permutation(starts.unique().sort().to_numpy())
            places, others = np.array_split(shuffled + rng.integers(-300, 100, len(shuffled)), 2)
        peaks, background = (
            None if at is None else pl.DataFrame({"chrom": "chr20", "start": at, "end": at + 200})
            for at in (places[:count], others)
        )
        found = epibind.discover(peaks, genome=genome, background=background, seed=seed)
        if found.findings or found.context.known.groups or len(found.spacing):
            alarms += 1
            print(
                seed, described(found), found.context.known.enriched["name"].to_list(), flush=True
            )
    print(f"{alarms} of 100 null sets gave a motif, a known family or a spacing")


if __name__ == "__main__":
    parts = {
        "small": small,
        "check": lambda data: small(data, late=True),
        "selex": selex,
        "families": families,
        "null": null,
    }
    for part in sys.argv[2:] or parts:
        parts[part](Path(sys.argv[1]))
