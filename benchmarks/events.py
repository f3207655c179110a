"""`call-peaks` against a simulation's truth, beside MACS3 if it is on PATH.

Usage: python benchmarks/events.py FOLDER..., each with A_1, A_2, B_1 and B_2.bed, genome.sizes and
truth.tsv (chrom, position, pair, direction, and each replicate's true count).
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from timing import EPIBIND, measure

from epibind.analysis.peaks.differential import compare_conditions
from epibind.analysis.peaks.normalization import Normalization, Scaling
from epibind.stats.negative_binomial import tmm_factors

SAMPLES = ("A_1", "A_2", "B_1", "B_2")


def matched(truth, calls):
    """Events and calls paired one to one within 100 bp, nearest first."""
    pairs = truth.with_row_index("event").join(
        calls.with_row_index("call"), "chrom", suffix="_called"
    )
    pairs = pairs.with_columns(distance=(pl.col("position") - pl.col("position_called")).abs())
    events, used, kept = set(), set(), []
    for row in pairs.filter(pl.col("distance") <= 100).sort("distance").to_dicts():
        if row["event"] not in events and row["call"] not in used:
            events.add(row["event"])
            used.add(row["call"])
            kept.append(row)
    return pl.DataFrame(kept)


def accuracy(truth, calls):
    found, differs = matched(truth, calls), (truth["direction"] != 0).sum()
    right = found.filter(
        pl.col("q_value") <= 0.01, pl.col("log2_fold").sign() == pl.col("direction")
    )
    counts = truth[list(SAMPLES)].to_numpy().astype(float)
    scaling = Scaling(Normalization.TMM, counts.sum(axis=0) * tmm_factors(counts))
    ideal = compare_conditions(
        counts, ["A", "B"], np.repeat(np.eye(2), 2, axis=0), scaling, fdr=0.01
    )
    return {
        "recall": len(found) / len(truth),
        "precision": len(found) / len(calls),
        "pairs": (found.filter(pl.col("pair") >= 0)["pair"].value_counts()["count"] == 2).sum(),
        "distance": found.filter(pl.mean_horizontal(SAMPLES) >= 30)["distance"].mean(),
        "sensitivity": len(right) / differs,
        "on true counts": ((ideal.pairs["q_value"] <= 0.01) & (truth["direction"] != 0)).sum()
        / differs,
        "false on true counts": (truth["direction"] == 0)
        .filter(ideal.pairs["q_value"] <= 0.01)
        .mean(),
        "false discoveries": 1 - len(right) / max((calls["q_value"] <= 0.01).sum(), 1),
    }


def rounded(figures):
    return {name: round(value, 3) for name, value in figures.items()}


def benchmark(folder, scratch, with_peer):
    sheet = scratch / "sheet.csv"
    sheet.write_text(
        "condition,reads\n" + "".join(f"{name[0]},{folder / name}.bed\n" for name in SAMPLES)
    )
    command = [
        *EPIBIND,
        "call-peaks",
        sheet,
        "--genome",
        folder / "genome.sizes",
        "-o",
        scratch / "out",
        "-q",
    ]
    cost = measure(*command, "--threads", 1)
    truth, calls = (
        pl.read_csv(path, separator="\t")
        for path in (folder / "truth.tsv", scratch / "out" / "differential.tsv")
    )
    figures = accuracy(truth, calls)
    print(folder.name, cost, rounded(figures), flush=True)
    if with_peer and shutil.which("macs3"):
        runs = (
            f"macs3 callpeak -t {folder}/{c}_1.bed {folder}/{c}_2.bed -f BED -g 1.3e8 "
            f"--call-summits --verbose 0 --outdir {scratch} -n {c}"
            for c in "AB"
        )
        print("MACS3:", measure("sh", "-c", " && ".join(runs)))
    return figures


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        rows = [
            benchmark(Path(given).resolve(), Path(name), with_peer=given == sys.argv[-1])
            for given in sys.argv[1:]
        ]
    print("mean", rounded(pl.DataFrame(rows).mean().row(0, named=True)))
