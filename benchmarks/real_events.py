"""`call-peaks` on real CTCF, Reb1 ChIP-exo, worm and fly reads.

Usage: python benchmarks/real_events.py DATA_FOLDER [OUTPUT_FOLDER]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import epibind
from epibind.formats.intervals import read_intervals
from epibind.genome.intervals import on_one_axis


def distances(events, sites):
    """From each event to the nearest site's centre."""
    (places, _), (starts, ends) = on_one_axis(
        events.select("chrom", start="position", end="position"), sites
    )
    centres = np.sort((starts + ends) // 2)
    after = np.searchsorted(centres, places).clip(1, len(centres) - 1)
    return np.minimum(np.abs(centres[after] - places), np.abs(centres[after - 1] - places))


def as_sites(events):
    return events.select("chrom", start="position", end=pl.col("position") + 1)


def halves(path, scratch):
    reads = pl.read_csv(path, separator="\t", has_header=False, infer_schema=False)
    first = np.random.default_rng(0).random(len(reads)) < 0.5
    for name, rows in (("first", first), ("second", ~first)):
        reads.filter(rows).write_csv(scratch / f"{name}.bed", separator="\t", include_header=False)
    return scratch / "first.bed", scratch / "second.bed"


def ctcf(hg19, scratch):
    genome, matches = (
        epibind.load_genome(hg19 / "chr20.fa.gz"),
        read_intervals(hg19 / "CTCF_motifs_chr20.bed.gz"),
    )
    chip, control = (hg19 / f"GM12878_{name}_chr20_chr22.bed.gz" for name in ("CTCF", "Input"))
    for prior in (False, True):
        options = {"genome": genome, "control": control, "motif_prior": prior}
        events = epibind.call_peaks(chip, output=scratch / "ctcf", **options).events.sort(
            "sample_reads", descending=True
        )
        away = distances(events, matches)
        first, second = (
            epibind.call_peaks(half, **options).events for half in halves(chip, scratch)
        )
        apart = distances(first, as_sites(second))
        print(
            f"CTCF, motif prior {prior}: {len(events)} events, {(away <= 50).sum()} "
            f"({(away <= 50).mean():.1%}) within 50 bp;",
            end=" ",
        )
        print(
            f"strongest 500 within 5 bp {(away[:500] <= 5).mean():.1%}; halves on one base "
            f"{(apart[apart <= 50] == 0).mean():.1%}"
        )
    first, second = halves(chip, scratch)
    (scratch / "halves.csv").write_text("condition,reads\na,first.bed\nb,second.bed\n")
    print(
        "half against half:",
        epibind.call_peaks(scratch / "halves.csv", genome=genome, control=control).summary()[
            "differential"
        ],
    )
    first, second = halves(control, scratch)
    print(
        "control against control:",
        len(epibind.call_peaks(first, control=second, genome=genome).events),
    )
    print("control alone:", len(epibind.call_peaks(control, genome=genome).events))


def reb1(yeast, scratch):
    truth = read_intervals(yeast / "truth_Reb1_chipexo_rossi2021.bed")
    calls = epibind.call_peaks(
        yeast / "chipexo_Reb1_rep2.scidx.gz",
        genome=yeast / "sacCer3.fa.gz",
        library="jaspar:fungi",
        output=scratch / "reb1",
    )
    events = calls.events.sort("sample_reads", descending=True)
    away = distances(truth.select("chrom", position="start"), as_sites(events))
    print(
        f"Reb1: {len(events)} events, {calls.motifs}; {(away <= 50).mean():.1%} of {len(truth)} "
        "known peaks within 50 bp,",
        end=" ",
    )
    print(
        f"median {np.median(away[away <= 50])} bp; strongest 500 known "
        f"{(distances(events, truth)[:500] <= 50).mean():.1%}"
    )


def two_conditions(name, rows, genome, library, scratch):
    pl.DataFrame(rows, ["condition", "reads", "control"], orient="row").write_csv(
        scratch / "sheet.csv"
    )
    summary = epibind.call_peaks(
        scratch / "sheet.csv", genome=genome, library=library, output=scratch / name
    ).summary()
    print(name, {key: value for key, value in summary.items() if key != "replicates"})


def main(data, scratch):
    ctcf(data / "hg19", scratch)
    reb1(data / "yeast", scratch)
    worm = [
        (c, f"{data}/worm/chip_{c}_rep{n}.bed.gz", f"{data}/worm/input_{c}.bed.gz")
        for c in ("emb", "L1")
        for n in (1, 2)
    ]
    two_conditions(
        "worm", worm, data / "worm" / "ce_chrI_1-1009800.fa.gz", "jaspar:nematodes", scratch
    )
    fly = [
        (
            "wing" if n < 3 else "embryo",
            f"{data}/fly/ip_{n}.bam",
            f"{data}/fly/input_{min(n, 3)}.bam",
        )
        for n in range(1, 5)
    ]
    two_conditions(
        "fly", fly, data / "fly" / "dm6_chr2L_chr2R_first1Mb.fa.gz", "jaspar:insects", scratch
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]).resolve(), Path(sys.argv[2] if sys.argv[2:] else name))
