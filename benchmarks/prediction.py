"""`predict` on real yeast and IMR-90 data, trained and tested on different parts of the genome.

Usage: python benchmarks/prediction.py DATA, the folder with yeast/ and hg19/.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from timing import EPIBIND, measure

import epibind
from epibind.analysis.simulate.cell_type import simulate_cell_type
from epibind.analysis.simulate.reads import atac_fragments
from epibind.formats.bigwig import BigWig
from epibind.formats.calls import write_bismark
from epibind.formats.intervals import read_intervals, write_narrowpeak
from epibind.formats.tables import write_table
from epibind.stats.curves import Curve

TRAINED = "chrI,chrII,chrIII,chrIV,chrV,chrVI,chrVII,chrVIII,chrIX,chrXVI"
TESTED = "chrX,chrXI,chrXII,chrXIII,chrXIV,chrXV"
COVERED = pl.DataFrame({"chrom": ["chr22"], "start": [23_641_221], "end": [38_469_989]})


def judge(folder, peaks):
    """A bin is positive if it holds a summit, and is ignored if otherwise within 200 bp of one."""
    track, scores, labels, called, right = BigWig.open(folder / "binding.bigwig"), [], [], 0, 0
    predicted = (
        read_intervals(folder / "peaks.narrowPeak")
        if (folder / "peaks.narrowPeak").stat().st_size
        else peaks.clear()
    )
    for chrom in TESTED.split(","):
        values, summits = (
            track.values(chrom, 0, track.lengths[chrom])[::50],
            peaks.filter(chrom=chrom)["summit"].to_numpy(),
        )
        label = np.zeros(len(values) + 5)
        label[(summits[:, None] + np.arange(-200, 201, 50)) // 50] = np.nan
        label[summits // 50] = 1
        scores.append(values)
        labels.append(label[: len(values)])
        own = predicted.filter(chrom=chrom)["summit"].to_numpy()
        called, right = (
            called + len(own),
            right + (np.abs(own[:, None] - summits) <= 100).any(axis=1).sum(),
        )
    scores, labels = np.concatenate(scores), np.concatenate(labels)
    judged = np.isfinite(labels)
    precision = Curve.labelled(scores[judged], labels[judged] == 1).average_precision
    return (
        f"AP {precision:.3f}; {scores.sum():.0f} sites expected, {np.nansum(labels):.0f} seen; "
        + f"{right} of {called} peaks right"
    )


def transfer(scratch):
    """One simulated genome in two cell types, the second at a quarter of the depth."""
    for effect in ("inhibits", "none"):
        rows = ["condition,peaks,accessibility,methylation"]
        for name, seed, depth in (("a", 0, 400_000), ("b", 1, 100_000)):
            cell = simulate_cell_type(effect=effect, seed=seed)
            write_narrowpeak(cell.peaks, scratch / f"{name}.narrowPeak")
            write_table(atac_fragments(cell, depth, seed), scratch / f"{name}.bed")
            write_bismark(cell.calls, scratch / f"{name}.cov")
            rows.append(f"{name},{name}.narrowPeak,{name}.bed,{name}.cov")
        (scratch / "sheet.csv").write_text("\n".join(rows))
        training = epibind.predict_train(
            scratch / "sheet.csv", motifs="jaspar:MA0018", genome=cell.genome
        )
        print(
            "methylation's effect:",
            effect,
            training.transfer.pivot("motifs", values="average_precision"),
        )


def main(data, scratch):
    given = [
        "--genome",
        data / "yeast/sacCer3.fa.gz",
        "--accessibility",
        data / "yeast/atac.bigwig",
        "-q",
    ]
    for setup in ("summits", "catchitt"):
        for factor in ("Reb1", "Abf1", "Rap1", "Cbf1"):
            peaks, motifs = (data / f"yeast/{factor}.{kind}" for kind in ("narrowPeak", "jaspar"))
            costs = (
                measure(
                    *EPIBIND,
                    "predict",
                    "train",
                    "--peaks",
                    peaks,
                    "--motifs",
                    motifs,
                    "--setup",
                    setup,
                    "--chroms",
                    TRAINED,
                    *given,
                    "-o",
                    scratch / "model",
                ),
                measure(
                    *EPIBIND,
                    "predict",
                    "apply",
                    scratch / "model/model.json",
                    "--chroms",
                    TESTED,
                    *given,
                    "-o",
                    scratch / "out",
                ),
            )
            print(
                setup,
                factor,
                judge(scratch / "out", read_intervals(peaks)),
                *costs,
                sep="; ",
                flush=True,
            )
    transfer(scratch)
    genome = epibind.load_genome(data / "hg19/chr22_partial.fa.gz")
    cells = epibind.load_methylome(data / "hg19/IMR90_WGBS_chr22_part.cov.gz", genome)
    for factor, motif in (("CTCF", "MA0139"), ("CEBPB", "MA0466"), ("MAFK", "MA0496")):
        peaks = data / f"hg19/peaks/IMR-90.{factor}.conservative.narrowPeak.gz"
        training = epibind.predict_train(
            peaks=peaks, motifs=f"jaspar:{motif}", genome=genome, methylation=cells, regions=COVERED
        )
        print(
            factor, {name: round(own.average_precision, 3) for name, own in training.curves.items()}
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]), Path(name))
