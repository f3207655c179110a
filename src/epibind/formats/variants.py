"""Variants from VCF, BCF and GWAS tables, and CpGs from the lists of an EWAS."""

import os
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import polars as pl
lazy import pysam

from epibind.formats.delimited import NoRows
from epibind.formats.frames import FrameTable, TableSource, open_table
from epibind.formats.intervals import LONGEST_CONTIG
from epibind.formats.numbers import is_number, whole_number
from epibind.formats.table import Column, Table
from epibind.formats.text import FilePath, read_lines, read_start, say_layout
from epibind.formats.variant_layouts import ALLELE_PAIR, VARIANT_NAME, variant_layout
from epibind.genome.contigs import first_few
from epibind.genome.placement import left_out
from epibind.runtime.errors import InputError

_EXPECTED = "VCF, a table of variants, or CpGs with a contig and a position each"
_FORMAT = 8
"""The column of a VCF that names the fields of each sample, whose columns follow."""


def read_variants(source: TableSource, sample: str | None = None) -> pl.DataFrame:
    """Read the columns line, chrom, start and id and, for alleles, ref, alt and their order.

    There is a row for each ALT. A CpG's start is as the file gives it, since such lists count from
    0 or from 1.

    Given a VCF's `sample` ("" for its only one), `first` and `second` say whether each haplotype
    carries the ALT, with `phased` and `phase_set`.
    """
    table = _open(source, with_samples=sample is not None)
    layout = variant_layout(table)
    say_layout(table.path, layout.name)
    # A study's table may list a variant that it could not place.
    placed = layout.is_vcf or not layout.has_alleles
    columns = {
        role: Column(at, int if role == "start" else str, required=placed)
        for role, at in layout.columns.items()
    }
    if sample is not None:
        columns |= {"format": Column(_FORMAT), "sample": Column(_sample_column(table, sample))}
    rows = _unpacked(table.read(columns))
    unplaced = rows["start"].null_count()
    left_out(unplaced, len(rows), "variants", "have no position", str(table.path))
    rows = rows.drop_nulls("start")
    table.require(rows, pl.col("chrom").fill_null("") != "", "the contig's name is missing.")
    table.require(rows, pl.col("start").is_between(0, LONGEST_CONTIG), "this is not a position.")
    rows = rows.with_columns(
        pl.col("start") - layout.origin,
        id=pl.col("id").replace(".", None) if "id" in rows.columns else pl.lit(None, pl.String),
    )
    if not layout.has_alleles:
        return rows.select("line", "chrom", "start", "id")
    alleles = _by_alt(table, rows, layout.is_vcf)
    leading = alleles.select(
        "line", "chrom", "start", "id", "ref", "alt", order=pl.lit(layout.order.value)
    )
    return leading if sample is None else leading.hstack(_genotypes(alleles))


def _open(source: TableSource, with_samples: bool) -> Table:
    if not isinstance(source, str | os.PathLike):
        return open_table(source, _is_row, _EXPECTED)
    if read_start(source, 4) == b"BCF\x02":
        return FrameTable.open(source, partial(_bcf_batches, source, with_samples))
    try:
        return open_table(source, _is_row, _EXPECTED)
    except NoRows:
        if not (headers := [line for line in read_lines(source) if line.startswith("#CHROM")]):
            raise
        empty = pl.DataFrame(schema=dict.fromkeys(headers[0][1:].split(), pl.String))
        return FrameTable.open(source, partial(iter, [empty]))


def _is_row(fields: list[str]) -> bool:
    return any(map(is_number, fields[1:])) or any(re.match(VARIANT_NAME, f) for f in fields[:1])


def _bcf_batches(path: FilePath, with_samples: bool) -> Iterator[pl.DataFrame]:
    """Yield the columns of the same data as VCF, in at least one batch."""

    verbosity = pysam.set_verbosity(0)
    try:
        with pysam.VariantFile(str(Path(path).absolute()), drop_samples=not with_samples) as file:
            names = str(file.header).splitlines()[-1][1:].split("\t")[: None if with_samples else 5]
            schema = dict.fromkeys(names, pl.String)
            rows = (str(record).rstrip("\n").split("\t")[: len(names)] for record in file)
            size = 1_000_000 // len(names) + 1
            yield pl.DataFrame(list(islice(rows, size)), schema, orient="row")
            while batch := list(islice(rows, size)):
                yield pl.DataFrame(batch, schema, orient="row")
    except OSError, ValueError:
        raise InputError("the BCF file is truncated or damaged. Copy it again.", path) from None
    finally:
        pysam.set_verbosity(verbosity)


def _sample_column(table: Table, sample: str) -> int:
    samples = table.names[_FORMAT + 1 :] if table.find("FORMAT") == _FORMAT else []
    if not samples:
        raise table.error("it has no genotypes. Give a VCF with a column for each sample.")
    if sample not in samples and (sample or len(samples) > 1):
        problem = f"it has no sample {sample!r}" if sample else "it has several samples"
        raise table.error(f"{problem}. Choose one of {first_few(samples, 5)}.")
    return _FORMAT + 1 + (samples.index(sample) if sample else 0)


def _unpacked(rows: pl.DataFrame) -> pl.DataFrame:
    """Take apart a column that holds a whole variant, or both of its alleles."""
    if "alleles" in rows.columns:
        alleles = rows["alleles"].str.extract_groups(ALLELE_PAIR).struct.unnest()
        return rows.hstack(alleles).with_columns(pl.col("alt").str.replace_all("/", ","))
    if "variant" in rows.columns:
        parts = rows["variant"].str.extract_groups(VARIANT_NAME).struct.unnest()
        return rows.hstack(parts).with_columns(start=whole_number(pl.col("start")))
    return rows


def _by_alt(table: Table, rows: pl.DataFrame, is_vcf: bool) -> pl.DataFrame:
    """Give each ALT a row. A study's codes for indels, such as I and D, stay as they are."""
    ref, alt = (pl.col(role).fill_null("").str.to_uppercase() for role in ("ref", "alt"))
    if is_vcf:
        table.require(rows, ref.str.contains("^[ACGTN]+$"), "REF must be of the letters ACGTN.")
        table.require(rows, alt != "", "ALT is missing. Is the row, or the file, cut short?")
        problem = "write a deletion as VCF does, with the base before it in REF and ALT."
        table.require(rows, alt != "-", problem)
    alts = alt.str.split(",")
    rows = rows.with_columns(ref, alts, number=pl.int_ranges(1, alts.list.len() + 1))
    return rows.explode("alt", "number").with_columns(pl.col("alt").str.strip_chars())


def _genotypes(alleles: pl.DataFrame) -> pl.DataFrame:
    def field(key: str) -> pl.Expr:
        before = pl.col("format").str.extract(f"^((?:[^:]+:)*){key}(?::|$)")
        place = before.str.count_matches(":")
        return pl.col("sample").str.split(":").list.get(place, null_on_oob=True)

    called = field("GT").str.strip_chars_start("|/").str.replace_all("/", "|", literal=True)
    first, second = (
        called.str.split("|").list.get(at, null_on_oob=True).cast(pl.Int64, strict=False)
        for at in (0, 1)
    )
    return alleles.select(
        first=first == pl.col("number"),
        second=second == pl.col("number"),
        phased=(field("GT").str.contains("|", literal=True) | (first == second)).fill_null(False),
        phase_set=field("PS").replace(".", None),
    )
