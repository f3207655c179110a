"""Reads on the genome's axis, against plain counting."""

from types import SimpleNamespace

import numpy as np
import polars as pl

from epibind.genome.axis import GenomeAxis
from epibind.genome.reads import ReadKind, collect_reads

LENGTHS = {"chr1": 2**31 - 1, "tiny": 300, "small": 5000, "chr2": 40_000_000}


def test_reads_are_counted_on_their_own_contig_and_by_kind():
    rng, axis = np.random.default_rng(0), GenomeAxis(LENGTHS)
    chroms = pl.Series(rng.choice([*LENGTHS, "other"], 4000))
    ends = chroms.replace_strict(LENGTHS, default=300).to_numpy() - rng.integers(0, 20, 4000)
    rows = pl.DataFrame({"chrom": chroms, "start": ends - rng.integers(30, 280, 4000), "end": ends})
    rows = rows.with_columns(
        **{name: rng.random(4000) < 0.5 for name in ("reverse", "paired", "duplicate")}
    )
    source = SimpleNamespace(
        name="reads", contig_lengths={}, batches=lambda: rows.iter_slices(1500)
    )
    banned = pl.DataFrame({"chrom": ["small", "other"], "start": [4900, 0], "end": [9000, 50]})
    unflagged, flagged = collect_reads([source], axis, blacklist=banned)

    start, end, reverse = pl.col("start"), pl.col("end"), pl.col("reverse")
    rows = rows.with_columns(
        position=pl.when("paired")
        .then((start + end - reverse) // 2)
        .when(reverse)
        .then(end - 1)
        .otherwise(start),
        kind=pl.when("paired")
        .then(2 + (end - start >= 120) + (end - start >= 250))
        .otherwise(reverse),
    )
    kept = rows.remove(chrom="other").remove(pl.col("position") >= 4900, chrom="small")
    assert unflagged.elsewhere == (chroms == "other").sum()
    assert unflagged.blacklisted == len(rows) - len(kept) - unflagged.elsewhere
    for reads, duplicate in ((unflagged, False), (flagged, True)):
        for kind in ReadKind:
            chosen = kept.filter(duplicate=duplicate, kind=int(kind))
            expected = chosen.group_by("chrom", "position").len()
            places = axis.places(expected["chrom"], expected["position"].to_numpy())
            assert reads.count(places, places + 1, [kind]).tolist() == expected["len"].to_list()
            assert reads.by_kind[kind] == len(chosen)
            assert axis.locate(places).equals(expected["chrom", "position"])
