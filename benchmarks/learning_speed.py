"""The time of learning a sequence model, and of scoring with it.

EPIBIND_DATA=folder python benchmarks/learning_speed.py [SCRATCH]
"""

import os
from pathlib import Path

from tables import publish
from timing import EPIBIND, apart, measure, scratch_folder
lazy import numpy as np
lazy import polars as pl

lazy from epibind.analysis.simulate.cell_type import CHROM, simulate_cell_type
lazy from epibind.formats.fasta import write_genome
lazy from epibind.formats.tables import write_table

SETS = Path(os.environ["EPIBIND_DATA"]) / "sequence_models"
FACTORS = ("FOXA1", "GABPA", "MYC", "REST", "SP1")
PEAKS, VARIANTS, MEGABASES = 100_000, 4_000_000, 200


def simulate(folder):
    """Plant a site in each kilobase, of which every other one gets a peak of 500 bp."""
    cell, rng = simulate_cell_type(sites=1000 * MEGABASES), np.random.default_rng(0)
    write_genome(cell.genome, folder / "genome.fa")
    start, letters = pl.col("start"), cell.genome.contigs[CHROM]
    peaks = cell.sites.gather_every(len(cell.sites) // PEAKS)
    write_table(peaks.select("chrom", start - 245, end=start + 255), folder / "peaks.bed")
    tiles = pl.DataFrame({"chrom": CHROM, "start": np.arange(0, len(letters), 10_000)})
    for name, rows in (("all", tiles), ("one", tiles.head(1))):
        write_table(rows.with_columns(end=start + 10_000), folder / f"{name}.bed")
    places, bases = np.sort(rng.integers(len(letters), size=VARIANTS)), pl.Series(list("ACGT"))
    changed = (letters[places] + rng.integers(1, 4, VARIANTS)) % 4
    alleles = {"ID": ".", "REF": bases[letters[places]], "ALT": bases[changed]}
    variants = pl.DataFrame({"#CHROM": CHROM, "POS": places + 1} | alleles)
    variants.write_csv(folder / "variants.vcf", separator="\t")


def row(name, cost):
    return [name, f"{cost.wall:.1f}", f"{cost.cpu:.1f}", f"{cost.megabytes / 1024:.1f}"]


def main(folder):
    apart(simulate, folder)
    rows, genome = [], f"--genome={folder / 'genome.fa'}"
    for number, factor in enumerate((FACTORS[0], *FACTORS)):
        peaks, unbound = (SETS / f"{factor}.{part}.fa.gz" for part in ("train", "train_negatives"))
        cost = measure(
            *EPIBIND, "learn", peaks, "--background", unbound, "-q", "-o", folder / factor
        )
        if number:  # the first run may have compiled
            rows.append(row(f"`learn`, {factor}", cost))
    cost = measure(*EPIBIND, "learn", folder / "peaks.bed", genome, "-q", "-o", folder / "large")
    rows.append(row(f"`learn`, {PEAKS:,} peaks of 500 bp", cost))
    given = folder / "FOXA1/model.json", genome, "-q", "-o", folder / "out.tsv"
    costs = [measure(*EPIBIND, "score", given[0], folder / f"{name}.bed", *given[1:], "--threads=1")
             for name in ("one", "one", "all")]  # fmt: skip
    rate = MEGABASES / (costs[2].cpu - costs[1].cpu)
    rows.append(
        row(
            f"`score`, {MEGABASES} Mb on one thread: {rate:.0f} Mb per CPU s after start-up",
            costs[2],
        )
    )
    cost = measure(*EPIBIND, "variants", given[0], folder / "variants.vcf", *given[1:])
    rows.append(row(f"`variants`, {VARIANTS:,} with a model", cost))
    publish("learning-speed", ["", "Seconds", "CPU seconds", "GB"], rows)


if __name__ == "__main__":
    with scratch_folder() as scratch:
        main(scratch)
