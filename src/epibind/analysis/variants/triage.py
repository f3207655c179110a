"""The significant gains and losses of some variants, one row for each family of factors."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl

from epibind.analysis.variants.effects import variant_effects
from epibind.analysis.variants.pictures import Picture, model_pictures, motif_pictures
from epibind.genome.source import Genome
from epibind.motifs.comparison import GROUP_SIMILARITY, Library
from epibind.motifs.families import factor_key, factor_name
from epibind.motifs.sequence_model import SequenceModel
from epibind.runtime.jit import Array
from epibind.runtime.results import Result

SITE_P_VALUE = 1e-3
"""A change of a motif's binding counts only if the better allele has a site this good."""

SHOWN_ALLELES = 20
SHOWN_FAMILIES = 3


@dataclass(frozen=True, eq=False, repr=False)
class Triage(Result, package="triage"):
    hits: pl.DataFrame
    """Alleles by their most significant change, and within each its families in that order."""
    variants: pl.DataFrame
    """All that were given. A hit's `allele` is its row here."""
    pictures: list[Picture]
    """Of the first few hits of the first few alleles."""
    tested: str
    """What the alleles were scored with, in words."""
    motif_count: int
    """Zero for a sequence model."""
    p_value: float

    @property
    def scored(self) -> int:
        return int(self.variants["scorable"].sum())

    @property
    def affected(self) -> int:
        return self.hits["allele"].n_unique()

    def summary(self) -> dict[str, Any]:
        return {
            "alleles": len(self.variants),
            "scored": self.scored,
            "with_a_gain_or_loss": self.affected,
            "gains": len(self.hits.filter(direction="gain")),
            "losses": len(self.hits.filter(direction="loss")),
        }

    def __repr__(self) -> str:
        return f"<Triage: {self.affected:,} of {self.scored:,} alleles gain or lose a site>"


def triage_variants(
    models: Library | SequenceModel, variants: pl.DataFrame, genome: Genome, p_value: float
) -> Triage:
    """Keep the effects that at most the share `p_value` of like variants reach."""
    hits = _ranked(pl.concat(_significant(models, variants, genome, p_value)))
    if isinstance(models, SequenceModel):
        pictures = model_pictures(models, hits.head(SHOWN_ALLELES), variants, genome)
        tested, count = f"the model {models.name}", 0
    else:
        hits, count = _by_family(hits, models), len(models.motifs)
        first_alleles = pl.col("allele").rle_id() < SHOWN_ALLELES
        shown = hits.filter(first_alleles, pl.int_range(pl.len()).over("allele") < SHOWN_FAMILIES)
        pictures = motif_pictures(models.motifs, shown, variants, genome)
        tested = models.motifs[0].label if count == 1 else f"{count:,} motifs"
    leading = ("chrom", "start", "end", "id", "ref", "alt", "direction", "family", "motif")
    first = [name for name in (*leading, "effect", "effect_p_value") if name in hits.columns]
    return Triage(
        hits=hits.select(*first, pl.exclude(*first, "model")),
        variants=variants,
        pictures=pictures,
        tested=tested,
        motif_count=count,
        p_value=p_value,
    )


def _significant(
    models: Library | SequenceModel, variants: pl.DataFrame, genome: Genome, p_value: float
) -> Iterator[pl.DataFrame]:
    """Give the significant rows, each with the index of its `allele` and of its `model`."""
    is_significant, count, seen = pl.col("effect_p_value") <= p_value, 1, 0
    if isinstance(models, Library):
        is_significant &= pl.min_horizontal("ref_p_value", "alt_p_value") <= SITE_P_VALUE
        count = len(models.motifs)
    scored = models.motifs if isinstance(models, Library) else models
    for batch in variant_effects(scored, variants, genome):
        row = pl.int_range(seen, seen + len(batch))
        yield batch.with_columns(allele=row // count, model=row % count).filter(is_significant)
        seen += len(batch)


def _ranked(hits: pl.DataFrame) -> pl.DataFrame:
    effect = pl.col("effect")
    direction = pl.when(effect > 0).then(pl.lit("gain")).otherwise(pl.lit("loss"))
    hits = hits.sort("effect_p_value", -effect.abs(), maintain_order=True).with_row_index("rank")
    hits = hits.sort(pl.col("rank").min().over("allele"), maintain_order=True)
    return hits.drop("rank").with_columns(direction=direction)


def _by_family(hits: pl.DataFrame, library: Library) -> pl.DataFrame:
    """Let each of an allele's hits absorb the lesser ones of its kin, and theirs, in its direction."""
    names = [factor_name(motif) or motif.id for motif in library.motifs]
    families = [
        lineage.label if lineage.shares_a_motif and lineage.label else name
        for lineage, name in zip(library.lineages, names, strict=True)
    ]
    kin = cache(partial(_kin, library, np.array(families), np.array(list(map(factor_key, names)))))
    models = hits["model"].to_numpy()
    absorbed: dict[int, str] = {}
    groups = hits.with_row_index("row").group_by("allele", "direction").agg("row")
    for rows in map(np.array, groups["row"].to_list()):
        while len(rows):
            is_kin = kin(models[rows[0]])[models[rows]]
            is_kin = np.any([kin(model)[models[rows]] for model in models[rows[is_kin]]], axis=0)
            factors = dict.fromkeys(names[model] for model in models[rows[is_kin]])
            absorbed[int(rows[0])], rows = ", ".join(factors), rows[~is_kin]
    leaders = sorted(absorbed)
    return hits[leaders].with_columns(
        family=pl.Series([families[models[row]] for row in leaders], dtype=pl.String),
        factors=pl.Series([absorbed[row] for row in leaders], dtype=pl.String),
    )


def _kin(library: Library, families: Array, factors: Array, index: int) -> Array:
    """Mark the motifs of the same family or factor as the given one, and those much like it."""
    similarities = library.similarities(library.motifs[index].frequencies).max(axis=1)
    is_named_alike = (families == families[index]) | (factors == factors[index])
    return is_named_alike | (similarities >= GROUP_SIMILARITY)
