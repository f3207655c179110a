"""The time of `footprint correct` beside TOBIAS, on real yeast ATAC reads.

Usage: python benchmarks/footprints_speed.py DATA [TOBIAS], the folder with yeast/ and that command.
"""

# ruff: noqa: E501

import gzip
import sys
import tempfile
from pathlib import Path

import polars as pl
import pysam
from footprints import yeast_atac
from tables import publish
from timing import EPIBIND, apart, measure

TIMED_INPUTS = ("reads.bam", "genome.fa", "peaks.bed")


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


def write_timed_inputs(data, scratch):
    """Write 500,000 reads, and 1,000 peaks."""
    genome, _, fragments, regions = yeast_atac(data)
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


def main(scratch, data, tobias=None):
    apart(write_timed_inputs, data, scratch)
    bam, fasta, peaks = (scratch / name for name in TIMED_INPUTS)
    signal = scratch / "reads_corrected.bw"
    costs = {
        "`footprint correct`": measure(*EPIBIND, "footprint", "correct", bam, "--genome", fasta, "--regions", peaks, "-o", scratch / "ours", "-q", "--threads", 1, repeats=3),
    }  # fmt: skip
    if tobias:
        costs |= {
            "TOBIAS ATACorrect": measure(tobias, "ATACorrect", "-b", bam, "-g", fasta, "-p", peaks, "--outdir", scratch, "--cores", 1),
            "TOBIAS ScoreBigwig": measure(tobias, "ScoreBigwig", "-s", signal, "-r", peaks, "-o", scratch / "scores.bw", "--cores", 1),
        }  # fmt: skip
    rows = [
        (name, f"{cost.wall:.1f} s", f"{cost.megabytes:.0f} MB") for name, cost in costs.items()
    ]
    publish("footprints-speed", ["One thread", "Time", "Memory"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), Path(sys.argv[1]), *sys.argv[2:])
