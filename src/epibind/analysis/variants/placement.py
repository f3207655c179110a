"""Lay variants and listed CpGs on the genome, and mark those that cannot be scored."""

from enum import StrEnum

import numpy as np
import polars as pl

from epibind.analysis.methylomes.placement import CpGFit, cpg_starts_near
from epibind.genome.alleles import AlleleOrder
from epibind.genome.alphabet import decode_stretches
from epibind.genome.edits import LONGEST_ALLELE
from epibind.genome.placement import ContigTally, contig_ends, left_out
from epibind.genome.source import Genome, fetch_windows
from epibind.runtime.errors import GenomeMismatch
from epibind.runtime.progress import remark


class Note(StrEnum):
    """What the column `note` says of a row. All but the first leave it without a score."""

    SWAPPED = "swapped"
    MISMATCH = "mismatch"
    OFF_GENOME = "off the genome"
    UNUSABLE = "no usable allele"
    NO_CPG = "no CpG"


def placed_variants(variants: pl.DataFrame, genome: Genome, path: str | None) -> pl.DataFrame:
    """Give the rows the genome's contig names, an end, `scorable` and a `note`.

    Where the genome has the second allele and not the first, the two change places.
    """
    contigs = ContigTally(genome.lengths, path, "variants" if "ref" in variants.columns else "CpGs")
    variants = contigs.renamed(variants)
    contigs.finish()
    if "ref" not in variants.columns:
        return _placed_cpgs(variants, genome, path)
    noted = _with_notes(variants, genome)
    _require_same_build(noted, path)
    counts = dict(noted["note"].value_counts().iter_rows())
    for note, reason in (
        (Note.MISMATCH, "have neither allele in the genome"),
        (Note.UNUSABLE, "lie on N, or have no ALT of up to 1,000 letters ACGT"),
    ):
        left_out(counts.get(note, 0), len(noted), "variants", reason, path)
    if swapped := counts.get(Note.SWAPPED):
        remark(
            f"{swapped:,} of {len(noted):,} variants have their second allele in the genome. Their "
            "alleles are swapped, so that ref is the genome's, and their note says so."
        )
    return _oriented(noted).drop("here", "order")


def _with_notes(variants: pl.DataFrame, genome: Genome) -> pl.DataFrame:
    start, ref, alt, here = (pl.col(name) for name in ("start", "ref", "alt", "here"))
    longer = pl.max_horizontal(ref.str.len_bytes(), alt.str.len_bytes())
    windows = variants.select("chrom", "start", end=start + longer.clip(None, LONGEST_ALLELE))
    bases = fetch_windows(genome, windows).unmethylated()
    forward = np.zeros(len(bases), bool)
    variants = variants.with_columns(
        here=decode_stretches(bases.letters, bases.starts, bases.lengths, forward)
    )
    is_ref, is_alt = (allele.str.contains("^[ACGT]+$") for allele in (ref, alt))
    ref_fits = here.str.starts_with(ref.str.head(LONGEST_ALLELE))
    alt_fits = is_alt & here.str.starts_with(alt)
    # Both alleles of a deletion fit. Where the file does not say, the longer is the genome's.
    unordered = pl.col("order") == AlleleOrder.EITHER
    prefers_alt = unordered & (alt.str.len_bytes() > ref.str.len_bytes())
    ends = contig_ends(variants, genome.lengths)
    note = (
        pl.when(ends.is_null())
        .then(pl.lit(Note.OFF_GENOME.value))
        .when(start + ref.str.len_bytes() > ends)
        .then(pl.lit(Note.MISMATCH.value))
        .when(~is_ref | here.str.head(ref.str.len_bytes()).str.contains("N"))
        .then(pl.lit(Note.UNUSABLE.value))
        .when(~ref_fits & ~alt_fits)
        .then(pl.lit(Note.MISMATCH.value))
        .when(~is_alt | (alt == ref) | (longer > LONGEST_ALLELE))
        .then(pl.lit(Note.UNUSABLE.value))
        .when(alt_fits & (~ref_fits | prefers_alt))
        .then(pl.lit(Note.SWAPPED.value))
    )
    return variants.with_columns(note=note)


def _require_same_build(variants: pl.DataFrame, path: str | None) -> None:
    """In another build about half of all SNPs mismatch, and a quarter seem swapped."""
    note, certain = pl.col("note"), pl.col("order") == AlleleOrder.CERTAIN
    wrong = variants.filter((note == Note.MISMATCH) | ((note == Note.SWAPPED) & certain))
    checked = len(variants) - variants["note"].is_in([Note.OFF_GENOME, Note.UNUSABLE]).sum()
    if len(wrong) > min(max(10, checked / 20), checked / 3):
        line, chrom, start, ref, here = wrong["line", "chrom", "start", "ref", "here"].row(0)
        raise GenomeMismatch(
            f"REF is {ref[:20]} at {chrom}:{start + 1:,}, but the genome has "
            f"{here[: min(len(ref), 20)]} ({len(wrong):,} of {checked:,} variants disagree). Give "
            "the genome build that the variants were called on.",
            path,
            line,
        )


def _oriented(variants: pl.DataFrame) -> pl.DataFrame:
    swapped = pl.col("note").eq_missing(Note.SWAPPED.value)
    haplotypes = [name for name in ("first", "second") if name in variants.columns]
    return variants.with_columns(
        *(pl.col(name) ^ swapped for name in haplotypes),
        ref=pl.when(swapped).then("alt").otherwise("ref"),
        alt=pl.when(swapped).then("ref").otherwise("alt"),
        scorable=pl.col("note").is_null() | swapped,
    ).with_columns(end=pl.col("start") + pl.col("ref").str.len_bytes())


def _placed_cpgs(cpgs: pl.DataFrame, genome: Genome, path: str | None) -> pl.DataFrame:
    """A list may count from 0 or 1, and name a CpG by its C or its G; the genome tells which."""
    placement, start = CpGFit(genome, path or "CpGs"), pl.col("start")
    on_genome = contig_ends(cpgs, genome.lengths).is_not_null()
    placement.observe(cpgs.filter(on_genome).select("chrom", position=start, strand=0))
    placement.confirm()
    found = cpg_starts_near(genome, cpgs.select("chrom", position=start + placement.shift))
    strays = int((on_genome & found.is_null()).sum())
    left_out(strays, len(cpgs), "CpGs", "are no CpGs in the genome", path)
    first = pl.coalesce(found, start)
    reason = (
        pl.when(on_genome).then(pl.lit(Note.NO_CPG.value)).otherwise(pl.lit(Note.OFF_GENOME.value))
    )
    return cpgs.with_columns(
        start=first,
        end=first + 2,
        ref=pl.lit("CG"),
        alt=pl.lit("MH"),
        note=pl.when(found.is_null()).then(reason),
        scorable=found.is_not_null(),
    )
