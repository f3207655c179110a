"""The accuracy of `predict`, on real yeast and IMR-90 data and on simulated cell types.

Usage: python benchmarks/prediction.py DATA [PART ...], where DATA holds yeast/ and hg19/. The parts
are yeast, catchitt, quality, imr90, leak and transfer; by default all.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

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
QUALITIES = [(1, 0), (0.1, 0), (1, 0.5), (1, 0.75), (0.1, 0.75)]
"""Each is a share of the depth, and the share of the reads that is replaced by background."""


def around_summits(peaks, reach):
    summit = pl.col("summit")
    return peaks.select("chrom", start=summit - reach, end=summit + reach + 1)


def peaks_right(prediction, peaks):
    right = overlaps_any(around_summits(prediction.peaks, 0), around_summits(peaks, 100))
    return f"{right.sum() / max(len(right), 1):.2f} of {len(right)}"


def judge(prediction, peaks):
    """A bin is positive if it holds a summit, and is ignored if otherwise within 200 bp of one."""
    bins = prediction.table
    positive = overlaps_any(bins, around_summits(peaks, 0))
    judged = positive | ~overlaps_any(bins, around_summits(peaks, 200))
    scores = bins["probability"].to_numpy()
    precision = Curve.labelled(scores[judged], positive[judged]).average_precision
    return (
        f"AP {precision:.3f}; {scores.sum():.0f} sites expected, {positive.sum()} seen; "
        f"peaks right: {peaks_right(prediction, peaks)}"
    )


def yeast_model(data, factor, **options):
    peaks = read_intervals(data / f"yeast/{factor}.narrowPeak")
    options = {"motifs": data / f"yeast/{factor}.jaspar"} | options
    return peaks, epibind.predict_train(peaks=peaks, chroms=TRAINED, **options).model


def yeast(data, scratch, variants=({}, {"motifs": None})):
    genome = epibind.load_genome(data / "yeast/sacCer3.fa.gz")
    given = {"genome": genome, "accessibility": data / "yeast/atac.bigwig"}
    for options in variants:
        for factor in FACTORS:
            peaks, model = yeast_model(data, factor, **given, **options)
            print(
                factor, options, judge(epibind.predict_apply(model, chroms=TESTED, **given), peaks)
            )


def catchitt(data, scratch):
    yeast(data, scratch, [{"setup": "catchitt"}])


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
    print("depth, background:", *QUALITIES)
    for factor in FACTORS:
        peaks, model = yeast_model(data, factor, genome=genome, accessibility=reads)
        predictions = (
            epibind.predict_apply(model, genome=genome, accessibility=path, chroms=TESTED)
            for path in samples
        )
        print(factor, *(peaks_right(prediction, peaks) for prediction in predictions), sep="; ")


def imr90_inputs(data, factor):
    genome = epibind.load_genome(data / "hg19/chr22_partial.fa.gz")
    methylome = epibind.load_methylome(data / "hg19/IMR90_WGBS_chr22_part.cov.gz", genome)
    peaks = read_intervals(data / f"hg19/peaks/IMR-90.{factor}.conservative.narrowPeak.gz")
    return peaks.filter(overlaps_any(peaks, COVERED)), {"genome": genome, "methylation": methylome}


def precisions(training):
    return {name: round(curve.average_precision, 3) for name, curve in training.curves.items()}


def imr90(data, scratch):
    for factor, motif in IMR90_MOTIFS.items():
        peaks, given = imr90_inputs(data, factor)
        for motifs in (motif, None):
            training = epibind.predict_train(peaks=peaks, motifs=motifs, regions=COVERED, **given)
            print(factor, motifs, precisions(training))


def leak(data, scratch):
    """A motif from the same peaks must do no better than one from another cell type's chr20."""
    peaks, given = imr90_inputs(data, "MAFK")
    others = read_intervals(data / "hg19/peaks/HepG2.MAFK.conservative.narrowPeak.gz")
    motifs = {
        "same peaks": epibind.discover(peaks, genome=given["genome"]),
        "other peaks": epibind.discover(
            others.filter(chrom="chr20"), genome=data / "hg19/chr20.fa.gz"
        ),
    }
    for name, found in motifs.items():
        training = epibind.predict_train(
            peaks=peaks, motifs=found.motifs[:1], regions=COVERED, **given
        )
        print(name, precisions(training))


def transfer(data, scratch):
    """One simulated genome in two cell types, the second at a quarter of the depth."""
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
        print(effect, training.transfer.pivot("motifs", values="average_precision"))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (yeast, catchitt, quality, imr90, leak, transfer)}
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[2:] or parts:
            parts[name](Path(sys.argv[1]), Path(folder))
