import polars as pl
import pytest

from epibind import GenomeMismatch
from epibind.genome.placement import ContigTally, placed_on

LENGTHS = {"chr1": 1000, "chrM": 50}


def intervals(chroms, start=10):
    return pl.DataFrame({"chrom": chroms, "start": start, "end": 20})


def test_rows_off_the_genome_are_kept_and_counted(caplog):
    with caplog.at_level("INFO", "epibind"):
        placed = placed_on(LENGTHS, intervals(["1", "MT", "1", *["7"] * 7], 60), "p.bed", "peaks")
    assert placed["chrom"].to_list() == ["chr1", "chrM", "chr1", *["7"] * 7]
    assert caplog.messages == [
        "p.bed: 7 of 10 peaks (70%) lie on contigs that are not in the genome (7), and cannot be used.",
        "p.bed: 1 of 10 peaks (10%) lie past the end of their contig, and cannot be used.",
    ]


def test_a_stream_is_judged_as_a_whole():
    tally = ContigTally(LENGTHS, "reads.bed", "reads")
    assert tally.kept(intervals(["7", "8"])).is_empty()
    with pytest.raises(GenomeMismatch, match=r"none of its contigs \(7, 8\)"):
        tally.finish()
    assert tally.kept(intervals(["7", "1"]))["chrom"].to_list() == ["chr1"]
    assert (tally.finish(), tally.placed) == (3, 1)
