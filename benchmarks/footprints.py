"""`footprint` on real sets and null data, and beside TOBIAS if it is on PATH.

Usage: python benchmarks/footprints.py DATA, the folder with footprints/ and yeast/.
"""

import gzip
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import pysam
from timing import EPIBIND, apart, measure

import epibind
from epibind.commands.shared.cuts import load_bias
from epibind.stats.curves import Curve

SETS = ("Reb1_yeast", "Abf1_yeast", "Mcm1_yeast", "REST_K562")
TIMED_INPUTS = ("reads.bam", "genome.fa", "peaks.bed")


def precisions(study, bound):
    names = ("probability", "without_shape", "without_cuts", "flr", "ds")
    found = {
        name: Curve.labelled(study.sites[name].to_numpy(), bound)
        for name in names
        if name in study.sites
    }
    return ", ".join(f"{name} {curve.average_precision:.3f}" for name, curve in found.items())


def finding(study):
    low, high = study.cut_ratio.interval
    return f"{study.footprint}, cut ratio {study.cut_ratio.value:.2f} ({low:.2f} to {high:.2f})"


def real_sets(data, genome, regions):
    for name in SETS:
        sites, cuts, peaks = (
            data / f"footprints/{name}.{part}.gz"
            for part in ("sites.bed", "cuts.bedGraph", "bound.bed")
        )
        given = {"cuts": cuts} | ({"genome": genome, "regions": regions} if "yeast" in name else {})
        study = epibind.footprint_train(sites, peaks=peaks, **given)
        bound = study.sites["bound"].to_numpy()
        print(name, finding(study), precisions(study, bound), sep="\n  ")
        print(f"  gain {study.shape_gain.value:.3f}", np.round(study.shape_gain.interval, 3))
        for row in study.performance:
            if row["sites"] == "open" and row["score"] in ("flr", "ds"):
                print("  open: {score} {auroc:.3f} {sensitivity_at_1_percent:.3f}".format(**row))
        print("  unsupervised:", precisions(epibind.footprint_train(sites, **given), bound))
        mixed = study.sites.filter(np.random.default_rng(0).permutation(bound))
        shuffled = epibind.footprint_train(sites, peaks=mixed, **given)
        labels = shuffled.sites["bound"].to_numpy()
        print(f"  shuffled, at a chance of {labels.mean():.3f}:", precisions(shuffled, labels))


def atac_factors(data, genome, reads):
    for name in ("Reb1", "Rap1", "Abf1", "Cbf1"):
        sites = epibind.scan(data / f"yeast/{name}.jaspar", genome=genome).table
        peaks = data / f"yeast/{name}.narrowPeak"
        study = epibind.footprint_train(sites, cuts=reads, peaks=peaks, genome=genome)
        print(name, "in ATAC", finding(study), precisions(study, study.sites["bound"].to_numpy()))


def null_differences(fragments, genome, scratch):
    """Real fragments, dealt at random to two conditions of two replicates, or of one."""
    for replicates in (2, 1):
        counts = []
        for seed in range(10):
            dealt = np.random.default_rng(seed).integers(2 * replicates, size=len(fragments))
            for number in range(2 * replicates):
                fragments.filter(dealt == number).write_csv(
                    scratch / f"{number}.bed", separator="\t", include_header=False
                )
            rows = "".join(f"{'ab'[number % 2]},{number}.bed\n" for number in range(2 * replicates))
            (scratch / "sheet.csv").write_text("condition,reads\n" + rows)
            counts.append(
                len(
                    epibind.footprint_diff(
                        "jaspar:fungi", scratch / "sheet.csv", genome=genome
                    ).significant
                )
            )
        print(f"motifs reported with {replicates} replicates:", counts)


def write_bam(fragments, lengths, path):
    header = {"SQ": [{"SN": name, "LN": length} for name, length in lengths.items()]}
    with pysam.AlignmentFile(f"{path}.unsorted", "wb", header=header) as file:
        for number, (chrom, start, end) in enumerate(fragments.rows()):
            for flag, at, mate, span in (
                (99, start, end - 30, end - start),
                (147, end - 30, start, start - end),
            ):
                line = f"r{number}\t{flag}\t{chrom}\t{at + 1}\t60\t30M\t=\t{mate + 1}\t{span}\t{'A' * 30}\t*"
                file.write(pysam.AlignedSegment.fromstring(line, file.header))
    pysam.sort("-o", str(path), f"{path}.unsorted")
    pysam.index(str(path))


def write_timed_inputs(data, fragments, genome, regions, scratch):
    """500,000 reads, and 1,000 peaks."""
    bam, fasta, peaks = (scratch / name for name in TIMED_INPUTS)
    write_bam(
        fragments.filter(pl.col("end") - pl.col("start") >= 30).sample(250_000, seed=0),
        genome.lengths,
        bam,
    )
    fasta.write_bytes(gzip.decompress((data / "yeast/sacCer3.fa.gz").read_bytes()))
    pysam.faidx(str(fasta))
    regions.sample(1000, seed=0).sort("chrom", "start").write_csv(
        peaks, separator="\t", include_header=False
    )


def beside_tobias(scratch):
    bam, fasta, peaks = (scratch / name for name in TIMED_INPUTS)
    ours = [
        *EPIBIND,
        "footprint",
        "correct",
        bam,
        "--genome",
        fasta,
        "--regions",
        peaks,
        "-o",
        scratch / "ours",
    ]
    print("epibind:", measure(*ours, "-q", "--threads", 1, repeats=3))
    given = {"reads": bam, "genome": fasta, "regions": peaks, "output": scratch / "ours"}
    call = f"import epibind; epibind.footprint_correct(**{ {k: str(v) for k, v in given.items()} })"
    print("from Python:", measure(sys.executable, "-c", call))
    if shutil.which("TOBIAS"):
        print(
            "ATACorrect:",
            measure(
                "TOBIAS",
                "ATACorrect",
                "-b",
                bam,
                "-g",
                fasta,
                "-p",
                peaks,
                "--outdir",
                scratch,
                "--cores",
                1,
            ),
        )
        signal = scratch / "reads_corrected.bw"
        print(
            "ScoreBigwig:",
            measure(
                "TOBIAS",
                "ScoreBigwig",
                "-s",
                signal,
                "-r",
                peaks,
                "-o",
                scratch / "scores.bw",
                "--cores",
                1,
            ),
        )


def accuracy(data, scratch):
    genome, reads = (
        epibind.load_genome(data / "yeast/sacCer3.fa.gz"),
        data / "yeast/atac_yeast_500k_SRR1822137.bedpe.gz",
    )
    fragments = pl.read_csv(
        reads, separator="\t", has_header=False, new_columns=["chrom", "start", "end"]
    )
    regions = epibind.footprint_correct(reads, genome=genome).regions
    published = load_bias(data / "footprints/bias/ohler_SeqBias_ATAC.txt.gz").tables[0]
    measured = epibind.footprint_bias(reads, genome=genome)["propensity"]
    print("bias against the published table: r =", np.corrcoef(np.log([measured, published]))[0, 1])
    real_sets(data, genome, regions)
    atac_factors(data, genome, reads)
    null_differences(fragments, genome, scratch)
    write_timed_inputs(data, fragments, genome, regions, scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        apart(accuracy, Path(sys.argv[1]), Path(name))
        beside_tobias(Path(name))
