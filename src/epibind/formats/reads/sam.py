"""SAM as a table of text, with or without its header."""

import re
from collections.abc import Iterator

import polars as pl

from epibind.formats.delimited import Column, DelimitedFile
from epibind.formats.text import FilePath
from epibind.runtime.jit import Array

SAM_START = rb"@(HD|SQ|RG|PG|CO)\t|[^\t\n]+\t\d+\t[^\t\n]+\t\d+\t\d+\t(\*|(\d+[MIDNSHP=X])+)\t"

_CIGAR = r"^(\*|(\d+[MIDNSHP=X])+)$"
_COLUMNS = {
    "flag": Column(1, int),
    "chrom": Column(2),
    "position": Column(3, int),
    "mapq": Column(4, int),
    "cigar": Column(5),
    "span": Column(8, int),
}


def open_sam(path: FilePath) -> DelimitedFile:
    def is_row(fields: list[str]) -> bool:
        return len(fields) >= 11 and re.match(_CIGAR, fields[5]) is not None

    return DelimitedFile.open(path, is_row, "alignments in SAM's eleven columns")


def sam_lengths(file: DelimitedFile) -> dict[str, int]:
    pattern = r"(?m)^@SQ(?=.*\tSN:([^\t\n]+))(?=.*\tLN:(\d+))"
    return {name: int(length) for name, length in re.findall(pattern, file.preamble)}


def sam_records(file: DelimitedFile) -> Iterator[tuple[pl.Series, Array]]:
    """Yield contigs, and rows of contig number, start, end, flag, quality and template length."""
    for rows in file.batches(_COLUMNS):
        cigar = pl.col("cigar").fill_null("")
        file.require(rows, cigar.str.contains(_CIGAR), "column 6 must be a CIGAR string.")
        steps = cigar.str.extract_all(r"\d+[MDN=X]")
        covered = steps.list.eval(pl.element().str.head(-1).cast(pl.Int64, strict=False)).list.sum()
        file.require(rows, pl.col("chrom").is_not_null(), "the contig's name is missing.")
        placed = (pl.col("chrom") != "*") & (pl.col("position") > 0)
        names, start = rows["chrom"].unique(maintain_order=True), pl.col("position") - 1
        number = pl.col("chrom").cast(pl.Enum(names)).to_physical().cast(pl.Int64)
        records = rows.select(
            pl.when(placed).then(number).otherwise(-1),
            start,
            (start + covered.clip(1)).alias("end"),
            "flag",
            "mapq",
            "span",
        )
        yield names, records.to_numpy()
