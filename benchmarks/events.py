"""`call-peaks` against a simulation's truth.

Usage: python benchmarks/events.py FOLDER..., each with A_1, A_2, B_1 and B_2.bed, genome.sizes and
truth.tsv (chrom, position, pair, direction, and each replicate's true count).
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from tables import publish

import epibind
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
    on_true_counts = truth["direction"].filter(ideal.pairs["q_value"] <= 0.01) != 0
    pairs = found.filter(pl.col("pair") >= 0)["pair"].value_counts()["count"]
    deep = found.filter(pl.mean_horizontal(SAMPLES) >= 30)
    called = (calls["q_value"] <= 0.01).sum()
    return {
        ("Recall", ".3f"): len(found) / len(truth),
        ("Precision", ".3f"): len(found) / len(calls),
        ("Close pairs resolved, of 50", ".0f"): (pairs == 2).sum(),
        ("Distance in bp, events of 30 reads or more", ".1f"): deep["distance"].mean(),
        ("Differential sensitivity at FDR 0.01", ".3f"): len(right) / differs,
        ("False among the differences called", ".1%"): 1 - len(right) / max(called, 1),
        ("Sensitivity on the true counts", ".3f"): on_true_counts.sum() / differs,
        ("False on the true counts", ".1%"): 1 - on_true_counts.mean(),
    }


def write_sheet(folder, scratch):
    rows = "".join(f"{name[0]},{folder.resolve() / name}.bed\n" for name in SAMPLES)
    (scratch / "sheet.csv").write_text("condition,reads\n" + rows)
    return scratch / "sheet.csv"


def benchmark(folder, scratch):
    calls = epibind.call_peaks(write_sheet(folder, scratch), genome=folder / "genome.sizes")
    return accuracy(pl.read_csv(folder / "truth.tsv", separator="\t"), calls.differential)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        seeds = [benchmark(Path(given), Path(temporary)) for given in sys.argv[1:]]
    rows = []
    for name, form in seeds[0]:
        values = [figures[name, form] for figures in seeds]
        spread = f"{np.mean(values):{form}} ({min(values):{form}} to {max(values):{form}})"
        rows.append([name, spread, f"{values[0]:{form}}"])
    publish("events", ["", f"Mean of {len(seeds)} seeds (range)", "First seed"], rows)
