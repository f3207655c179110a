"""Contig sizes without their sequence."""

import polars as pl

from epibind.formats.delimited import Column, DelimitedFile, is_number
from epibind.formats.intervals import LONGEST_CONTIG
from epibind.formats.text import FilePath, say_layout


def read_sizes(path: FilePath) -> dict[str, int]:
    """A chrom.sizes file, or a FASTA index."""

    def is_row(fields: list[str]) -> bool:
        return len(fields) > 1 and is_number(fields[1])

    file = DelimitedFile.open(path, is_row, "FASTA, or each contig's name and length")
    table = file.read({"chrom": Column(0), "length": Column(1, int)})
    file.require(
        table,
        pl.col("chrom").is_first_distinct(),
        "this contig is listed twice. Is this a sizes file?",
    )
    file.require(
        table, pl.col("length").is_between(1, LONGEST_CONTIG), "this is not a contig's length."
    )
    say_layout(path, "contig sizes")
    return dict(table["chrom", "length"].rows())
