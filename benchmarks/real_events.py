"""`call-peaks` on real CTCF, Reb1 ChIP-exo, worm and fly reads.

Usage: python benchmarks/real_events.py DATA_FOLDER [OUTPUT_FOLDER]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from tables import publish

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
        calls = epibind.call_peaks(
            chip, genome=genome, control=control, motif_prior=prior, output=scratch / "ctcf"
        )
        away = distances(calls.events.sort("sample_reads", descending=True), matches)
        found = f"{len(away):,} events, {(away <= 50).sum()} within 50 bp of a match"
        # The prior moves events onto matches, so with it a closer distance would prove nothing.
        if prior:
            yield "The same with the motif prior", found
        else:
            close = f"{(away[:500] <= 5).mean():.1%} of the strongest 500 within 5 bp"
            yield "CTCF with its input, no motif prior", f"{found}; {close}"
    halves(chip, scratch)
    (scratch / "halves.csv").write_text("condition,reads\na,first.bed\nb,second.bed\n")
    calls = epibind.call_peaks(scratch / "halves.csv", genome=genome, control=control)
    yield (
        "Half of its reads against the other half",
        f"{(calls.differential['q_value'] <= 0.01).sum()} differences",
    )
    first, second = halves(control, scratch)
    for title, reads, against in (
        ("Half of the input against the other half", first, second),
        ("The input alone, as if it were a ChIP", control, ()),
    ):
        count = len(epibind.call_peaks(reads, control=against, genome=genome).events)
        yield title, f"{count} event{'s' * (count != 1)}"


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
    known = (distances(events, truth)[:500] <= 50).mean()
    return "Yeast Reb1 ChIP-exo, no control", (
        f"{len(events):,} events; motif {calls.motifs[0].name}. They include {(away <= 50).mean():.0%} "
        f"of the {len(truth):,} peaks of Rossi et al. (2021), at a median distance of "
        f"{np.median(away[away <= 50]):.0f} bp; {known:.0%} of the strongest 500 are such peaks"
    )


def two_conditions(name, rows, genome, library, scratch):
    pl.DataFrame(rows, ["condition", "reads", "control"], orient="row").write_csv(
        scratch / "sheet.csv"
    )
    calls = epibind.call_peaks(
        scratch / "sheet.csv", genome=genome, library=library, output=scratch / name
    )
    (pair,) = calls.comparisons().to_dicts()
    return f"{name.title()}, {sum(calls.lengths.values()) / 1e6:.0f} Mb, two conditions", (
        f"{len(calls.events)} events; {pair['higher_in_a']} stronger in {pair['a']}, "
        f"{pair['higher_in_b']} in {pair['b']}, and {pair['depends_on_normalization']} that depend "
        "on the normalisation"
    )


def results(data, scratch):
    yield from ctcf(data / "hg19", scratch)
    yield reb1(data / "yeast", scratch)
    worm = [
        (c, f"{data}/worm/chip_{c}_rep{n}.bed.gz", f"{data}/worm/input_{c}.bed.gz")
        for c in ("emb", "L1")
        for n in (1, 2)
    ]
    yield two_conditions(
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
    yield two_conditions(
        "fly", fly, data / "fly" / "dm6_chr2L_chr2R_first1Mb.fa.gz", "jaspar:insects", scratch
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        found = results(Path(sys.argv[1]).resolve(), Path(sys.argv[2] if sys.argv[2:] else name))
        publish("real-events", ["Data", "Result"], list(found))
