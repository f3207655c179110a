"""`activity` on 865,000 probes and all of JASPAR's vertebrates, with CTCF planted in the cases.

Usage: python benchmarks/cohort.py [FOLDER], where a given folder keeps the 7 GB of inputs.
"""

import json

from tables import publish
from timing import EPIBIND, apart, measure, scratch_folder

PROBES, CONTIGS, LENGTH = 865_000, 20, 30_000_000
COHORTS = (100, 1000)


def simulate(folder):
    import numpy as np
    import polars as pl

    import epibind
    from epibind.formats.fasta import write_genome
    from epibind.genome.alphabet import cpg_starts
    from epibind.genome.intervals import overlaps_any
    from epibind.genome.source import MemoryGenome

    rng = np.random.default_rng(0)
    genome = MemoryGenome(
        {f"chr{n + 1}": rng.integers(0, 4, LENGTH, np.uint8) for n in range(CONTIGS)}
    )
    write_genome(genome, folder / "genome.fa")
    probes = pl.concat(
        pl.DataFrame(
            {
                "chrom": chrom,
                "at": rng.choice(
                    np.flatnonzero(cpg_starts(letters)), PROBES // CONTIGS, replace=False
                ),
            }
        )
        for chrom, letters in genome.contigs.items()
    ).sample(fraction=1, shuffle=True, seed=0)
    at = pl.col("at")
    near = overlaps_any(
        probes.with_columns(start=at - 100, end=at + 102),
        epibind.scan("jaspar:MA0139", genome=genome).table,
    )
    probes = probes.with_columns(probe=pl.format("cg{}", pl.int_range(PROBES)), near=near)
    probes.select(IlmnID="probe", CHR="chrom", MAPINFO=at + 1).write_csv(folder / "manifest.csv")
    for count in COHORTS:
        names, cases = [f"s{n}" for n in range(count)], np.arange(count) % 2
        pl.DataFrame({"sample": names, "group": np.where(cases, "case", "control")}).write_csv(
            folder / f"{count}.csv"
        )
        with (folder / f"{count}.tsv").open("wb") as file:
            for index, part in enumerate(probes.iter_slices(20_000)):
                logits = 0.3 * rng.standard_normal((len(part), count), np.float32) + rng.normal(
                    0, 2, (len(part), 1)
                )
                logits += np.outer(0.2 - 0.1 * part["near"].to_numpy(), cases)
                betas = pl.DataFrame(1 / (1 + np.exp(-logits)), names, orient="row")
                part["probe"].to_frame().hstack(betas).write_csv(
                    file, separator="\t", include_header=not index, float_precision=4
                )


def main(folder):
    if not (folder / "manifest.csv").exists():
        apart(simulate, folder)
    rows = []
    for count in COHORTS:
        inputs = [
            "--genome",
            folder / "genome.fa",
            "--manifest",
            folder / "manifest.csv",
            "--samples",
            folder / f"{count}.csv",
        ]
        cost = measure(
            *EPIBIND,
            "activity",
            "jaspar:vertebrates",
            folder / f"{count}.tsv",
            *inputs,
            "-q",
            "-o",
            folder / "out",
        )
        found = json.loads((folder / "out" / "summary.json").read_text())["significant"]
        names = ", ".join(row["motif"] for row in found)
        rows.append([f"{count:,}", f"{cost.wall:.0f}", f"{cost.megabytes:,.0f}", names])
    publish("cohort", ["Samples", "Seconds", "MB", "Significant"], rows)


if __name__ == "__main__":
    with scratch_folder() as scratch:
        main(scratch)
