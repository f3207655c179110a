"""Join the alleles that lie close together on one of a sample's haplotypes."""

import polars as pl

from epibind.genome.alphabet import decode
from epibind.genome.edits import LONGEST_ALLELE
from epibind.genome.source import Genome, fetch_windows

NEIGHBOURHOOD = 30
"""Alleles at most this far apart can fall in one site."""

_HAPLOTYPES = ("first", "second")


def carried_alleles(variants: pl.DataFrame, genome: Genome) -> pl.DataFrame:
    """Keep the placed alleles that the sample carries, with phased neighbours as one row.

    A homozygous allele lies on both haplotypes, whether or not it is phased. An allele whose
    phase is unknown stays alone.
    """
    first, second = (pl.col(name).fill_null(False) for name in _HAPLOTYPES)
    carried = variants.with_columns(first, second).filter(first | second).with_row_index("row")
    is_homozygous = first & second
    can_join = pl.col("scorable") & (is_homozygous | pl.col("phased").fill_null(False))
    # A homozygous allele belongs to whichever phase set it lies in.
    phase_set = pl.when(~is_homozygous).then(pl.col("phase_set").fill_null(""))
    joinable = carried.filter(can_join).sort("chrom", "start", "row").with_columns(phase_set)
    runs = pl.concat([_runs(joinable.filter(haplotype)) for haplotype in _HAPLOTYPES])
    runs = runs.unique("row", maintain_order=True)
    is_joint = pl.col("row").list.len() > 1
    alone = runs.filter(~is_joint)["row"].list.first()
    single = carried.filter(~can_join | pl.col("row").is_in(alone.implode()))
    joint = _joined(runs.filter(is_joint), genome)
    return pl.concat([single, joint], how="diagonal_relaxed").sort("row", maintain_order=True)


def _runs(alleles: pl.DataFrame) -> pl.DataFrame:
    """Group one haplotype's sorted alleles into lists of neighbours that do not overlap."""
    chrom, start, phase_set = pl.col("chrom"), pl.col("start"), pl.col("phase_set")
    gap = start - pl.col("end").cum_max().over("chrom").shift()
    changes_set = (phase_set != phase_set.forward_fill().shift()).fill_null(False)
    is_apart = (chrom != chrom.shift()) | (gap > NEIGHBOURHOOD) | (gap < 0) | changes_set
    alleles = alleles.with_columns(run=is_apart.fill_null(True).cum_sum())
    piece = (start - start.first().over("run")) // (LONGEST_ALLELE // 2)
    runs = alleles.group_by("run", piece.alias("piece"), maintain_order=True)
    return runs.agg(chrom.first(), "row", "start", "end", "id", "alt").drop("run", "piece")


def _joined(runs: pl.DataFrame, genome: Genome) -> pl.DataFrame:
    """Write each run as one change, from its first allele's start to its last one's end."""
    spans = runs.select("chrom", pl.col("start").list.first(), pl.col("end").list.last())
    letters, refs, alts = fetch_windows(genome, spans).unmethylated(), [], []
    for row, (starts, ends, alleles) in enumerate(runs["start", "end", "alt"].iter_rows()):
        ref, origin = decode(letters[row]), starts[0]
        gaps = zip(ends, [*starts[1:], ends[-1]], strict=True)
        between = (ref[first - origin : last - origin] for first, last in gaps)
        refs.append(ref)
        alts.append("".join(map(str.__add__, alleles, between, strict=False)))
    ids = runs["id"].list.eval(pl.element().fill_null(".")).list.join("+")
    return spans.with_columns(
        row=runs["row"].list.first(),
        id=ids,
        ref=pl.Series(refs, dtype=pl.String),
        alt=pl.Series(alts, dtype=pl.String),
        scorable=True,
        note=pl.lit("phased"),
    )
