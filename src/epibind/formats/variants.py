"""Variants from VCF, and CpGs from the lists of an EWAS or meQTL study."""

import re

import polars as pl

from epibind.formats.delimited import Column, DelimitedFile, is_number
from epibind.formats.interval_layouts import CHROM_NAMES
from epibind.formats.intervals import LONGEST_CONTIG
from epibind.formats.text import FilePath

_EXPECTED = "VCF, or CpGs with a contig and a position each"
_POSITION_NAMES = (
    "cpg_pos",
    "cpg_position",
    "pos",
    "position",
    "mapinfo",
    "bp",
    "start",
    "chromstart",
)
_ID_NAMES = ("id", "cpg", "cpg_id", "probe", "probe_id", "probeid", "ilmnid", "name", "rsid", "snp")


def read_variants(path: FilePath) -> pl.DataFrame:
    """The columns line, chrom, start and id and, for alleles, ref and alt: one row per ALT.

    A CpG's start is as the file gives it, since such lists count from 0 or from 1.
    """
    file = DelimitedFile.open(path, lambda row: any(map(is_number, row[1:])), _EXPECTED)
    first = file.sample[0]
    is_vcf = len(first) >= 5 and re.fullmatch(r"(?i)[ACGTN]+", first[3]) is not None
    chrom, position = file.find("cpg_chr", "cpg_chrom", *CHROM_NAMES), file.find(*_POSITION_NAMES)
    if chrom is None or position is None:
        places = {"chrom": 0, "start": 1} | ({"id": 2, "ref": 3, "alt": 4} if is_vcf else {})
        if not is_vcf and len(first) > 3 and is_number(first[2]):
            places["id"] = 3
    else:
        named = {"id": file.find(*_ID_NAMES), "ref": file.find("ref"), "alt": file.find("alt")}
        places = {"chrom": chrom, "start": position} | {
            k: at for k, at in named.items() if at is not None
        }
    table = file.read(
        {name: Column(at, int if name == "start" else str) for name, at in places.items()}
    )
    file.require(table, pl.col("chrom").fill_null("") != "", "the contig's name is missing.")
    file.require(table, pl.col("start").is_between(0, LONGEST_CONTIG), "this is not a position.")
    table = table.with_columns(
        id=pl.col("id").replace(".", None) if "id" in places else pl.lit(None, pl.String)
    )
    if not {"ref", "alt"} <= places.keys():
        return table.select("line", "chrom", "start", "id")
    ref, alt = pl.col("ref").str.to_uppercase(), pl.col("alt")
    file.require(
        table, ref.fill_null("").str.contains("^[ACGTN]+$"), "REF must be of the letters ACGTN."
    )
    file.require(
        table, alt.fill_null("") != "", "ALT is missing. Is the row, or the file, cut short?"
    )
    file.require(
        table, alt != "-", "write a deletion as VCF does, with the base before it in REF and ALT."
    )
    alleles = table.with_columns(pl.col("start") - 1, ref, alt.str.to_uppercase().str.split(","))
    return alleles.explode("alt").with_columns(alt.str.strip_chars())
