"""`variants`: how alleles or CpG methylation change each motif's best site."""

import polars as pl

from epibind.analysis.variants.effects import placed_variants, variant_effects
from epibind.commands.shared.inputs import (
    GenomeInput,
    MethylationInput,
    MotifsInput,
    choose_motifs,
    load_genome,
    path_of,
    require_same_alphabet,
)
from epibind.commands.shared.outputs import TableOutput
from epibind.formats.text import FilePath
from epibind.formats.variants import read_variants
from epibind.genome.alphabet import METHYL
from epibind.runtime.errors import AlphabetMismatch
from epibind.runtime.parallel import workers


def variants(
    motifs: MotifsInput,
    changes: FilePath,
    *,
    genome: GenomeInput,
    methylation: MethylationInput | None = None,
    alphabet: str | None = None,
    motif: str | None = None,
    output: FilePath | None = None,
    threads: int | None = None,
) -> pl.DataFrame | None:
    """Score the alleles of a VCF, or the methylation of listed CpGs, for every motif.

    Returns the table or, given an `output`, streams it there instead.
    """
    destination = TableOutput(output, [motifs, changes, genome, methylation])
    with workers(threads):
        chosen, table = choose_motifs(motifs, motif), read_variants(changes)
        source = load_genome(genome, methylation, alphabet)
        for each in chosen:
            if "ref" in table.columns:
                require_same_alphabet(each, source.alphabet)
            elif each.alphabet != METHYL:
                raise AlphabetMismatch(
                    f"Motif {each.label} has the plain alphabet, so methylating a CpG cannot "
                    "change its score. Give a methylated model, or a VCF."
                )
        batches = variant_effects(chosen, placed_variants(table, source, path_of(changes)), source)
        if output is None:
            return pl.concat(batches)
        destination.write(batches)
    return None
