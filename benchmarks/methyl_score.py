"""`methyl-score` on 10 million sites and 28 million CpGs, beside `bedtools map` if it is on PATH.

Usage: python benchmarks/methyl_score.py [FOLDER], where a given folder keeps the simulated inputs.
"""

import shutil
import sys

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
    for name in ("methylome.parquet", "calls.cov"):
        command = [*EPIBIND, "methyl-score", folder / "sites.bed", "--methylation", folder / name]
        for threads in (1, 2):
            cost = measure(
                *command, "--window", 100, "-o", folder / "ours.tsv", "-q", "--threads", threads
            )
            print(f"{name}, {threads} threads: {cost}", flush=True)
    arguments = f"'{folder}/sites.bed', methylation='{folder}/methylome.parquet', window=100, "
    arguments += f"output='{folder}/ours.parquet'"
    print(
        "from Python:",
        measure(sys.executable, "-c", f"import epibind; epibind.methyl_score({arguments})"),
    )
    if shutil.which("bedtools"):
        widened = r"""awk -v OFS='\t' '$5+$6>=10 {print $1, ($2>101?$2-101:0), $2+101, $4/100}'"""
        mapped = f"bedtools map -a {folder}/sites.bed -b - -c 4,4 -o count,mean"
        print(
            "bedtools:",
            measure("sh", "-c", f"{widened} {folder}/calls.cov | {mapped} > {folder}/theirs.bed"),
        )


if __name__ == "__main__":
    with scratch_folder() as scratch:
        main(scratch)
