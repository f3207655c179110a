"""What an allele, or the methylation of one CpG, does to predicted binding."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from epibind.analysis.variants.like_variants import ChangeKind, LikeVariants, allele_kinds
from epibind.analysis.variants.predictors import EffectPredictor, ModelPredictor, MotifPredictor
from epibind.genome.alphabet import METHYL
from epibind.genome.edits import (
    SURROUNDINGS,
    Edits,
    allele_edits,
    cutoff_of,
    methylation_edits,
)
from epibind.genome.sequences import Sequences
from epibind.genome.source import Genome, fetch_windows
from epibind.motifs.background import Background
from epibind.motifs.motif import Motif
from epibind.motifs.p_values import score_tail
from epibind.motifs.scanning.territory import Territory
from epibind.motifs.sequence_model import SequenceModel
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import announce, tracked

METHYLATED_CPG = "MH"
"""The ALT of a row that methylates a CpG."""

_ROWS_PER_PARTITION = 400_000
_MOST_PER_PARTITION = 20_000
_IDENTIFYING = ("chrom", "start", "end", "id", "ref", "alt")


class _Scored(NamedTuple):
    variants: pl.DataFrame
    table: pl.DataFrame
    kinds: Array


def variant_effects(
    models: Sequence[Motif] | SequenceModel, variants: pl.DataFrame, genome: Genome
) -> Iterator[pl.DataFrame]:
    """Give a row for each placed variant and motif, in that order, in at least one batch."""
    announce("Computing p-values")
    sample = Territory.of_genome(genome, None, None).sample()
    predictors = _predictors(models, sample)
    flank = flank_for(max(predictor.reach for predictor in predictors), genome)
    like_variants = LikeVariants(predictors, sample, flank, cutoff_of(genome))
    size = int(np.clip(_ROWS_PER_PARTITION // len(predictors), 100, _MOST_PER_PARTITION))
    partitions = list(variants.iter_slices(size)) or [variants]
    scored = ordered_map(partial(_score, predictors, genome, flank), partitions)
    tables = map(partial(_with_p_values, like_variants, len(predictors)), scored)
    return tracked(tables, "Scoring variants", len(partitions))


def flank_for(reach: int, genome: Genome) -> int:
    """Allow also for a neighbour whose mark changes, and for the surroundings of a new CpG."""
    return max(reach + 2, SURROUNDINGS if genome.alphabet == METHYL else 0)


def edits_of(variants: pl.DataFrame, genome: Genome, flank: int) -> Edits:
    """Make each placed variant's change. One that cannot be scored gets a stretch of N."""
    usable, start = pl.when("scorable"), pl.col("start")
    end = usable.then("end").otherwise(start + 2)
    windows = variants.select(usable.then("chrom"), start=start - flank, end=end + flank)
    context = fetch_windows(genome, windows)
    if _methylates(variants):
        return methylation_edits(context, flank)
    return allele_edits(context, flank, _alleles(variants, "alt"), cutoff_of(genome))


def _methylates(variants: pl.DataFrame) -> bool:
    return bool((variants["alt"] == METHYLATED_CPG).all())


def _alleles(variants: pl.DataFrame, column: str) -> Sequences:
    texts = variants.select(pl.when("scorable").then(column).otherwise(pl.lit("N")))
    return Sequences.from_text(texts.to_series())


def _predictors(
    models: Sequence[Motif] | SequenceModel, sample: Sequences
) -> list[EffectPredictor]:
    if isinstance(models, SequenceModel):
        return [ModelPredictor(models)]
    background = Background()
    if any(motif.alphabet == METHYL for motif in models):
        share = Background.of(sample, None).methylated_cpgs
        background = Background(methylated_cpgs=float(np.clip(share or 0.5, 0.01, 0.99)))
    return list(ordered_map(partial(_calibrated, background), models))


def _calibrated(background: Background, motif: Motif) -> EffectPredictor:
    scorer = motif.scorer().compiled()
    return MotifPredictor(motif.label, scorer, score_tail(scorer, background))


def _score(
    predictors: list[EffectPredictor], genome: Genome, flank: int, variants: pl.DataFrame
) -> _Scored:
    edits, origins = edits_of(variants, genome, flank), variants["start"].to_numpy() - flank
    tables = []
    for predictor in predictors:
        label = pl.Series([predictor.label]).new_from_index(0, len(variants))
        tables.append(pl.DataFrame({"motif": label} | predictor.columns(edits, origins)))
    order = np.arange(len(variants) * len(predictors)).reshape(len(predictors), -1).T.ravel()
    if _methylates(variants):
        kinds = np.full(len(variants), ChangeKind.METHYLATION)
    else:
        kinds = allele_kinds(_alleles(variants, "ref"), _alleles(variants, "alt"))
    return _Scored(variants, pl.concat(tables, rechunk=True)[order], kinds)


def _with_p_values(like_variants: LikeVariants, count: int, scored: _Scored) -> pl.DataFrame:
    """Put the variants' own columns around those of the `count` predictors."""
    variants, table, kinds = scored
    p_values = like_variants.p_values(table["effect"].to_numpy().reshape(-1, count), kinds)
    repeated = variants[np.arange(len(variants)).repeat(count)]
    table = table.with_columns(
        effect=pl.col("effect").fill_nan(None).round(4),
        effect_p_value=pl.Series(p_values.ravel(), nan_to_null=True).round_sig_figs(3),
    )
    return pl.concat(
        [repeated.select(_IDENTIFYING), table, repeated.select("note")], how="horizontal"
    )
