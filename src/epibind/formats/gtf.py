"""Genes and where they start, from GTF or GFF3."""

import re
from functools import partial

import polars as pl

from epibind.formats.delimited import Column, DelimitedFile, is_number
from epibind.formats.text import FilePath, say_layout
from epibind.runtime.errors import InputError

_COLUMNS = {
    "chrom": Column(0),
    "kind": Column(2),
    "start": Column(3, int, required=False),
    "end": Column(4, int, required=False),
    "strand": Column(6),
    "attributes": Column(8),
}
_GENE, _TRANSCRIPT = "(?i)gene$", "(?i)(transcript|RNA)$"
_ALIASES = ("gene_name", "gene_symbol", "Name", "gene", "gene_id", "locus_tag", "transcript_id")
_NAMES = _ALIASES[:4]


def read_genes(path: FilePath) -> pl.DataFrame:
    """The columns name, chrom, strand, tss (the gene's 5' base) and aliases, transcripts' too."""
    file = DelimitedFile.open(path, _is_feature, "GTF or GFF3, in nine tab-separated columns")
    # Exons are the bulk of a file, and matter only where nothing larger is listed.
    outlined = any(re.search(_TRANSCRIPT, row[2]) for row in file.sample if row[2:])
    features = pl.concat(file.converted(_COLUMNS, partial(_features, file, outlined)))
    if not len(features):
        raise InputError("it names no gene. Give an annotation with gene or transcript rows.", path)
    say_layout(path, "GFF3" if "=" in file.sample[0][8] else "GTF")
    forward = pl.col("strand").first() != "-"
    return (
        features.sort("is_gene", descending=True, maintain_order=True)
        .group_by("key", "chrom", "strand", maintain_order=True)
        .agg(
            name=pl.coalesce(pl.col("name").first(), pl.col("key").first()),
            tss=pl.when(forward).then(pl.col("start").min()).otherwise(pl.col("end").max()) - 1,
            aliases=pl.col("aliases").explode().drop_nulls().unique(),
        )
        .drop("key")
    )


def _features(file: DelimitedFile, outlined: bool, table: pl.DataFrame) -> pl.DataFrame:
    table = table.drop_nulls("kind")  # the FASTA that may end a GFF3
    whole = pl.col("start").is_between(1, "end") & pl.col("attributes").is_not_null()
    file.require(table, whole.fill_null(False), "expected nine columns, with 1 <= start <= end.")
    is_gene, is_transcript = (pl.col("kind").str.contains(kind) for kind in (_GENE, _TRANSCRIPT))
    key = pl.coalesce(
        pl.when(is_gene).then(_attribute("ID")),
        pl.when(is_transcript).then(_attribute("Parent")),
        _attribute("gene_id"),
        pl.when(is_transcript).then(_attribute("ID")),
    )
    table = table.filter(is_gene | is_transcript | (not outlined)).select(
        "chrom",
        "start",
        "end",
        "strand",
        *(_attribute(name).alias(name) for name in _ALIASES),
        key=key.str.replace("^gene[:-]", ""),
        is_gene=is_gene,
    )
    return (
        table.drop_nulls("key")
        .with_columns(name=pl.coalesce(_NAMES), aliases=pl.concat_list("key", *_ALIASES))
        .drop(_ALIASES)
    )


def _attribute(name: str) -> pl.Expr:
    return pl.col("attributes").str.extract(rf'(?i)(?:^|;)\s*{name}(?:=|\s+)"*([^";]+)')


def _is_feature(fields: list[str]) -> bool:
    return (
        len(fields) >= 9
        and all(map(is_number, fields[3:5]))
        and re.search(r"\S[= ]\S", fields[8]) is not None
    )
