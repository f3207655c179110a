"""The accuracy of `predict`, on real yeast and IMR-90 data and on simulated cell types.

Usage: python benchmarks/prediction.py DATA [PART ...], where DATA holds yeast/ and hg19/. The parts
are yeast, quality, imr90, leak and transfer; by default all.
"""

import sys
import tempfile
from itertools import product, starmap
from pathlib import Path

import numpy as np
import polars as pl
from tables import publish

import epibind
from epibind.analysis.simulate.cell_type import simulate_cell_type
from epibind.analysis.simulate.reads import atac_fragments
from epibind.formats.calls import write_bismark
from epibind.formats.intervals import read_intervals, write_narrowpeak
from epibind.formats.tables import write_table
from epibind.genome.intervals import overlaps_any
from epibind.stats.curves import Curve

TRAINED = "chrI,chrII,chrIII,chrIV,chrV,chrVI,chrVII,chrVIII,chrIX,chrXVI"
TESTED = "chrX,chrXI,chrXII,chrXIII,chrXIV,chrXV"
FACTORS = ("Reb1", "Abf1", "Rap1", "Cbf1")
COVERED = pl.DataFrame({"chrom": ["chr22"], "start": [23_641_221], "end": [38_469_989]})
IMR90_MOTIFS = {"CTCF": "jaspar:MA0139", "CEBPB": "jaspar:MA0466", "MAFK": "jaspar:MA0496"}
YEAST_BASELINES = {
    "Motif score alone": (0.420, 0.585, 0.309, 0.492),
    "Catchitt, at its best settings": (0.465, 0.503, 0.517, 0.381),
    "Catchitt, with its defaults": (0.375, 0.372, 0.304, 0.265),
}
"""From a separate run, on the same bins."""
QUALITIES = [(1, 0), (0.1, 0), (1, 0.5), (1, 0.75), (0.1, 0.75)]
"""Each is a share of the depth, and the share of the reads that is replaced by background."""


def around_summits(peaks, reach):
    summit = pl.col("summit")
    return peaks.select("chrom", start=summit - reach, end=summit + reach + 1)


def peaks_right(predicted, peaks):
    """Count the predicted peaks within 100 bp of a real summit, and all of them."""
    right = overlaps_any(around_summits(predicted, 0), around_summits(peaks, 100))
    return right.sum(), len(right)


def share_text(right, count):
    return f"{right / max(count, 1):.2f} of {count:,}"


def judged(bins, peaks):
    """A bin is positive if it holds a summit, and is ignored if otherwise within 200 bp of one."""
    positive = overlaps_any(bins, around_summits(peaks, 0))
    return positive, positive | ~overlaps_any(bins, around_summits(peaks, 200))


def average_precision(bins, scores, peaks):
    positive, kept = judged(bins, peaks)
    return Curve.labelled(scores[kept], positive[kept]).average_precision


def with_mean(name, figures):
    return [name, *(f"{figure:.3f}" for figure in (*figures, np.mean(figures)))]


def yeast_model(data, factor, **options):
    peaks = read_intervals(data / f"yeast/{factor}.narrowPeak")
    options = {"motifs": data / f"yeast/{factor}.jaspar"} | options
    return peaks, epibind.predict_train(peaks=peaks, chroms=TRAINED, **options).model


def yeast(data, scratch):
    genome = epibind.load_genome(data / "yeast/sacCer3.fa.gz")
    given = {"genome": genome, "accessibility": data / "yeast/atac.bigwig"}
    setups = {
        "`epibind`": {},
        "Without `--motifs`": {"motifs": None},
        "`--setup catchitt`": {"setup": "catchitt"},
    }
    figures, sums = {name: [] for name in setups}, []
    for factor, (name, options) in product(FACTORS, setups.items()):
        peaks, model = yeast_model(data, factor, **given, **options)
        bins = epibind.predict_apply(model, chroms=TESTED, **given).table
        scores = bins["probability"].to_numpy()
        figures[name].append(average_precision(bins, scores, peaks))
        if not options:
            sums.append(f"{scores.sum():.0f} ({judged(bins, peaks)[0].sum()})")
    rows = [with_mean(*each) for each in (figures | YEAST_BASELINES).items()]
    rows.append(["Sum of the probabilities (true sites)", *sums, ""])
    publish("prediction-yeast", ["", *FACTORS, "Mean"], rows)


def degraded(fragments, depth, background, rng):
    """Thin the fragments, and move some to random places in the kilobases that can be mapped."""
    kilobases = fragments.group_by("chrom", kb=pl.col("start") // 1000).len().sort("chrom", "kb")
    mappable = kilobases.filter(
        pl.col("len") >= 10, pl.col("kb") < pl.col("kb").max().over("chrom") - 1
    )
    kept = fragments[rng.permutation(len(fragments))[: int(depth * len(fragments))]]
    count = int(background * len(kept))
    places = mappable[rng.integers(len(mappable), size=count)]
    starts = places["kb"] * 1000 + rng.integers(1000, size=count)
    lengths = (kept["end"] - kept["start"])[:count]
    noise = pl.DataFrame({"chrom": places["chrom"], "start": starts, "end": starts + lengths})
    return pl.concat([kept[count:], noise])


def quality(data, scratch):
    """The share of peaks that are right, where a half should be."""
    genome, rng = epibind.load_genome(data / "yeast/sacCer3.fa.gz"), np.random.default_rng(7)
    reads = data / "yeast/atac_yeast_500k_SRR1822137.bedpe.gz"
    fragments = read_intervals(reads)["chrom", "start", "end"].filter(pl.col("chrom") != "chrM")
    samples = [scratch / f"{depth}_{background}.bed" for depth, background in QUALITIES]
    for path, (depth, background) in zip(samples, QUALITIES, strict=True):
        write_table(degraded(fragments, depth, background, rng), path)
    counts = np.zeros((len(samples), len(FACTORS), 2, 2), int)
    for column, factor in enumerate(FACTORS):
        peaks, model = yeast_model(data, factor, genome=genome, accessibility=reads)
        for row, path in enumerate(samples):
            found = epibind.predict_apply(model, genome=genome, accessibility=path).peaks
            counts[row, column] = [
                peaks_right(found.filter(pl.col("chrom").is_in(chroms.split(","))), peaks)
                for chroms in (TESTED, TRAINED)
            ]
    rows = [
        [f"{depth:.0%}", f"{background:.0%}", *starmap(share_text, [*row[:, 0], *row.sum(axis=0)])]
        for (depth, background), row in zip(QUALITIES, counts, strict=True)
    ]
    publish(
        "prediction-quality",
        ["Depth", "Background", *FACTORS, "All four", "On the chromosomes of training"],
        rows,
    )


def imr90_inputs(data, factor):
    genome = epibind.load_genome(data / "hg19/chr22_partial.fa.gz")
    methylome = epibind.load_methylome(data / "hg19/IMR90_WGBS_chr22_part.cov.gz", genome)
    peaks = read_intervals(data / f"hg19/peaks/IMR-90.{factor}.conservative.narrowPeak.gz")
    return peaks.filter(overlaps_any(peaks, COVERED)), {"genome": genome, "methylation": methylome}


def imr90(data, scratch):
    columns = []
    for factor, motif in IMR90_MOTIFS.items():
        peaks, given = imr90_inputs(data, factor)
        curves, unaided = (
            epibind.predict_train(peaks=peaks, motifs=motifs, regions=COVERED, **given).curves
            for motifs in (motif, None)
        )
        columns.append(
            {
                "All evidence": curves["all evidence"],
                "Without `--motifs`": unaided["all evidence"],
                "Without the sequence model": curves["without sequence model"],
                "Without methylation": curves["without methylation"],
                "Motif score alone": curves["motif only"],
            }
        )
    rows = [
        [name, *(f"{column[name].average_precision:.3f}" for column in columns)]
        for name in columns[0]
    ]
    publish("prediction-imr90", ["", *IMR90_MOTIFS], rows)


def leak(data, scratch):
    """A motif from the same peaks must do no better than one from another cell type's chr20."""
    peaks, given = imr90_inputs(data, "MAFK")
    others = read_intervals(data / "hg19/peaks/HepG2.MAFK.conservative.narrowPeak.gz")
    motifs = {
        "The same peaks": epibind.discover(peaks, genome=given["genome"]),
        "HepG2's peaks on chr20": epibind.discover(
            others.filter(chrom="chr20"), genome=data / "hg19/chr20.fa.gz"
        ),
    }
    rows = []
    for name, found in motifs.items():
        training = epibind.predict_train(
            peaks=peaks, motifs=found.motifs[:1], regions=COVERED, **given
        )
        curves = (training.curves[kind] for kind in ("all evidence", "motif only"))
        rows.append([name, *(f"{curve.average_precision:.3f}" for curve in curves)])
    publish("prediction-leak", ["MAFK's motif from", "All evidence", "Motif alone"], rows)


def transfer(data, scratch):
    """One simulated genome in two cell types, the second at a quarter of the depth."""
    tables = []
    for effect in ("inhibits", "none"):
        rows = ["condition,peaks,accessibility,methylation"]
        for name, seed, depth in (("deep", 0, 400_000), ("shallow", 1, 100_000)):
            cell = simulate_cell_type(effect=effect, seed=seed)
            write_narrowpeak(cell.peaks, scratch / f"{name}.narrowPeak")
            write_table(atac_fragments(cell, depth, seed), scratch / f"{name}.bed")
            write_bismark(cell.calls, scratch / f"{name}.cov")
            rows.append(f"{name},{name}.narrowPeak,{name}.bed,{name}.cov")
        (scratch / "sheet.csv").write_text("\n".join(rows))
        training = epibind.predict_train(
            scratch / "sheet.csv", motifs="jaspar:MA0018", genome=cell.genome
        )
        tables.append(training.transfer.pivot("motifs", values="average_precision").drop("setting"))
    rows = [
        [*first[:2], *map("{:.3f} ({:.3f})".format, first[2:], second[2:], strict=True)]
        for first, second in zip(tables[0].rows(), tables[1].rows(), strict=True)
    ]
    kinds = ["Given motif, and methylation", "Learned plain PWM", "Learned methylated LSlim"]
    publish("prediction-transfer", ["Trained on", "Tested on", *kinds], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (yeast, quality, imr90, leak, transfer)}
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[2:] or parts:
            parts[name](Path(sys.argv[1]), Path(folder))
