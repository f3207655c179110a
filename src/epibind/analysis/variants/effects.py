"""What an allele, or the methylation of one CpG, does to each motif's best site there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from epibind.analysis.methylomes.placement import Placement, cpg_starts_near
from epibind.genome.alphabet import METHYL
from epibind.genome.contigs import ContigNames
from epibind.genome.edits import (
    LONGEST_ALLELE,
    Edits,
    allele_edits,
    methylation_edits,
    unmarked,
    with_context,
)
from epibind.genome.source import Genome
from epibind.motifs.background import Background
from epibind.motifs.best_sites import best_site_columns
from epibind.motifs.motif import Motif
from epibind.motifs.p_values import Tail, score_tail
from epibind.motifs.scanning.territory import Territory
from epibind.motifs.scoring import Scorer
from epibind.runtime.errors import GenomeMismatch
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import announce, tracked

_ROWS_PER_PARTITION = 400_000
_MOST_PER_PARTITION = 20_000


@dataclass(frozen=True, eq=False)
class _Model:
    label: str
    scorer: Scorer
    tail: Tail


def placed_variants(variants: pl.DataFrame, genome: Genome, path: str | None) -> pl.DataFrame:
    """With the genome's contig names, an end, and whether each can be scored. Checks every REF."""
    names, given = ContigNames(genome.lengths), variants["chrom"].unique(maintain_order=True)
    if not (shared := names.mapping(given)):
        raise names.none_shared(given, path)
    variants = variants.with_columns(pl.col("chrom").replace(shared))
    start, ref, here = pl.col("start"), pl.col("ref"), unmarked(pl.col("here"))
    if "ref" not in variants.columns:
        return _placed_cpgs(variants, genome, path)
    variants = with_context(genome, variants.with_columns(end=start + ref.str.len_bytes()), 0)
    known = ~here.str.contains("N") & ~ref.str.contains("N")
    length = pl.col("chrom").replace_strict(dict(genome.lengths), default=None)
    wrong = variants.filter(
        (known & (here != ref.str.head(LONGEST_ALLELE))) | (pl.col("end") > length)
    )
    if len(wrong):
        line, chrom, place, stated, found = wrong.select("line", "chrom", start + 1, ref, here).row(
            0
        )
        raise GenomeMismatch(
            f"REF is {stated[:20]} at {chrom}:{place:,}, but the genome has {found[:20]} "
            f"({len(wrong):,} of {len(variants):,} alleles disagree). Give the genome build that "
            "the variants were called on.",
            path,
            line,
        )
    alt = pl.col("alt")
    short = pl.max_horizontal(ref.str.len_bytes(), alt.str.len_bytes()) <= LONGEST_ALLELE
    return variants.with_columns(
        scorable=known & short & alt.str.contains("^[ACGT]+$") & (alt != ref)
    )


def _placed_cpgs(cpgs: pl.DataFrame, genome: Genome, path: str | None) -> pl.DataFrame:
    """A list may count from 0 or 1, and name a CpG by its C or its G; the genome tells which."""
    placement, start = Placement(genome, path or "CpGs"), pl.col("start")
    on_genome = cpgs.filter(pl.col("chrom").is_in(list(genome.lengths)))
    placement.observe(on_genome.select("chrom", position=start, strand=0))
    placement.confirm()
    found = cpg_starts_near(genome, cpgs.select("chrom", position=start + placement.shift))
    first = pl.coalesce(found, start)
    return cpgs.with_columns(
        start=first, end=first + 2, ref=pl.lit("CG"), alt=pl.lit("MH"), scorable=found.is_not_null()
    )


def variant_effects(
    motifs: Sequence[Motif], variants: pl.DataFrame, genome: Genome
) -> Iterator[pl.DataFrame]:
    """A row per placed variant and motif, in that order."""
    announce("Computing p-values")
    background = Background()
    if motifs[0].alphabet == METHYL:
        share = Background.of(
            Territory.of_genome(genome, None, None).sample(), None
        ).methylated_cpgs
        background = Background(methylated_cpgs=float(np.clip(share or 0.5, 0.01, 0.99)))
    models = list(ordered_map(partial(_calibrated, background), motifs))
    size = int(np.clip(_ROWS_PER_PARTITION // len(motifs), 100, _MOST_PER_PARTITION))
    partitions = list(variants.iter_slices(size))
    tables = ordered_map(partial(_score, models, genome), partitions)
    return tracked(tables, "Scoring variants", len(partitions))


def _calibrated(background: Background, motif: Motif) -> _Model:
    scorer = motif.scorer().compiled()
    return _Model(motif.label, scorer, score_tail(scorer, background))


def _score(models: list[_Model], genome: Genome, variants: pl.DataFrame) -> pl.DataFrame:
    flank, usable = max(model.scorer.width for model in models) + 1, pl.when("scorable")
    # A row that cannot be scored is given a stretch of N, which has no site.
    context = with_context(
        genome,
        variants.with_columns(usable.then("chrom"), usable.then("alt").otherwise(pl.lit("N"))),
        flank,
    )
    if (variants["alt"] == "MH").all():
        edits = methylation_edits(context, flank)
    else:
        edits = allele_edits(
            context, flank, methylated=len(models[0].scorer.background) == METHYL.size
        )
    tables = [_effects(model, variants, edits, flank) for model in models]
    order = np.arange(len(variants) * len(models)).reshape(len(models), -1).T.ravel()
    return pl.concat(tables, rechunk=True)[order]


def _effects(model: _Model, variants: pl.DataFrame, edits: Edits, flank: int) -> pl.DataFrame:
    before, after, first = edits.near(model.scorer.width)
    origins = variants["start"].to_numpy() - flank + first
    columns = {"motif": pl.Series([model.label]).new_from_index(0, len(variants))}
    for name, sequences in (("ref", before), ("alt", after)):
        best = best_site_columns(model.scorer, sequences, origins)
        best["p_value"] = pl.Series(
            model.tail.p_values_of(best["score"].to_numpy()), nan_to_null=True
        )
        best["score"] = best["score"].round(4)
        columns |= {f"{name}_{column}": values for column, values in best.items()}
    columns["change"] = (columns["alt_score"] - columns["ref_score"]).round(4)
    leading = ("motif", "ref_score", "alt_score", "change", "ref_p_value", "alt_p_value")
    ordered = [columns[name].alias(name) for name in dict.fromkeys([*leading, *columns])]
    return variants.select("chrom", "start", "end", "id", "ref", "alt").hstack(ordered)
