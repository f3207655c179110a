"""`methyl-score` on 10 million sites and 28 million CpGs, beside `bedtools map` if it is on PATH.

Usage: python benchmarks/methyl_score.py [FOLDER], where a given folder keeps the simulated inputs.
"""

import shutil
import sys

from tables import publish
from timing import EPIBIND, apart, measure, scratch_folder

CONTIGS, LENGTH = 20, 150_000_000


def simulate(folder):
    import numpy as np
    import polars as pl

    import epibind
    from epibind.formats.methylome import write_methylome

    rng = np.random.default_rng(0)
    with (folder / "calls.cov").open("wb") as calls, (folder / "sites.bed").open("wb") as sites:
        for chrom in sorted(f"chr{number}" for number in range(CONTIGS)):
            at = np.cumsum(rng.geometric(1 / 105, 28_000_000 // CONTIGS) + 1)
            depth = rng.poisson(15, len(at)) + 1
            reads = rng.binomial(depth, rng.beta(0.8, 0.4, len(at)))
            table = {
                "chrom": chrom,
                "start": at,
                "end": at,
                "level": (100 * reads / depth).round(2),
            }
            pl.DataFrame(table | {"m": reads, "u": depth - reads}).write_csv(
                calls, separator="\t", include_header=False
            )
            at = np.sort(rng.integers(0, LENGTH, 10_000_000 // CONTIGS))
            table = {
                "chrom": chrom,
                "start": at,
                "end": at + 15,
                "name": "CTCF",
                "score": rng.gamma(9, 1, len(at)).round(4),
            }
            pl.DataFrame(table | {"strand": "+"}).write_csv(
                sites, separator="\t", include_header=False
            )
    write_methylome(epibind.load_methylome(folder / "calls.cov"), folder / "methylome.parquet")


def main(folder):
    if not (folder / "methylome.parquet").exists():
        apart(simulate, folder)
    costs = {}
    for label, name in (("a stored methylome", "methylome.parquet"), ("calls", "calls.cov")):
        command = [*EPIBIND, "methyl-score", folder / "sites.bed", "--methylation", folder / name]
        costs[f"From {label}"] = measure(*command, "--window", 100, "-o", folder / "ours.tsv", "-q")
    arguments = f"'{folder}/sites.bed', methylation='{folder}/methylome.parquet', window=100, "
    arguments += f"output='{folder}/ours.parquet'"
    call = f"import epibind; epibind.methyl_score({arguments})"
    costs["From Python, to Parquet"] = measure(sys.executable, "-c", call)
    if shutil.which("bedtools"):
        widened = r"""awk -v OFS='\t' '$5+$6>=10 {print $1, ($2>101?$2-101:0), $2+101, $4/100}'"""
        mapped = f"bedtools map -a {folder}/sites.bed -b - -c 4,4 -o count,mean"
        pipeline = f"{widened} {folder}/calls.cov | {mapped} > {folder}/theirs.bed"
        costs["A `bedtools map` pipeline"] = measure("sh", "-c", pipeline)
    rows = [[label, f"{cost.wall:.1f}", f"{cost.megabytes:,.0f}"] for label, cost in costs.items()]
    publish("methyl-score-time", ["10 million sites, 28 million CpGs", "Seconds", "MB"], rows)


if __name__ == "__main__":
    with scratch_folder() as scratch:
        main(scratch)
