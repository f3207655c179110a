"""From what `variants` and `triage` are given to changes that are ready to be scored."""

from typing import NamedTuple

import polars as pl

from epibind.analysis.variants.haplotypes import carried_alleles
from epibind.analysis.variants.placement import placed_variants
from epibind.commands.shared.inputs import (
    GenomeInput,
    MethylationInput,
    MotifsInput,
    load_genome,
    path_of,
)
from epibind.commands.shared.sequence_models import ModelInput, model_or_motifs, require_alphabet_of
from epibind.formats.text import FilePath
from epibind.formats.variants import read_variants
from epibind.genome.alphabet import METHYL
from epibind.genome.source import Genome
from epibind.motifs.motif import Motif
from epibind.motifs.sequence_model import SequenceModel
from epibind.runtime.errors import AlphabetMismatch
from epibind.runtime.progress import remark


class VariantInputs(NamedTuple):
    models: list[Motif] | SequenceModel
    variants: pl.DataFrame
    genome: Genome


def load_variants(
    motifs: MotifsInput | ModelInput,
    changes: FilePath | pl.DataFrame,
    *,
    genome: GenomeInput,
    methylation: MethylationInput | None,
    alphabet: str | None,
    motif: str | None,
    sample: str | None,
) -> VariantInputs:
    models, table = model_or_motifs(motifs, motif), read_variants(changes, sample)
    source = load_genome(genome, methylation, alphabet)
    for model in models if isinstance(models, list) else [models]:
        if "ref" in table.columns:
            require_alphabet_of(model, source.alphabet)
        elif model.alphabet != METHYL:
            raise AlphabetMismatch(
                f"{model.label} has the plain alphabet, so methylating a CpG cannot change its "
                "score. Give a methylated model, or a VCF."
            )
    placed = placed_variants(table, source, path_of(changes))
    if sample is None:
        return VariantInputs(models, placed, source)
    if absent := placed.filter(~pl.any_horizontal("first", "second").fill_null(False)).height:
        remark(f"{absent:,} of {len(placed):,} alleles are not in {sample}, and are left out.")
    return VariantInputs(models, carried_alleles(placed, source), source)
