"""`variants`: how alleles or CpG methylation change each motif's best site."""

from typing import TYPE_CHECKING

from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    AlphabetName,
    File,
    Genome,
    Methylation,
    Motifs,
    OutputTable,
    Threads,
)
from epibind.runtime.errors import AlphabetMismatch

if TYPE_CHECKING:
    import polars as pl


@command("variants", Question.VARIANTS)
def variants(
    motifs: Motifs,
    changes: File,
    *,
    genome: Genome,
    methylation: Methylation | None = None,
    alphabet: AlphabetName | None = None,
    motif: str | None = None,
    output: OutputTable = None,
    threads: Threads = None,
) -> "pl.DataFrame | None":
    """Give each motif's best score before and after an allele, or a CpG's methylation.

    Args:
        changes: A VCF, or a table of CpGs with their contigs and positions.
        motif: The name or id of the motif to use; by default, all.
    """
    import polars as pl

    from epibind.analysis.variants.effects import placed_variants, variant_effects
    from epibind.commands.shared.inputs import (
        choose_motifs,
        load_genome,
        path_of,
        require_same_alphabet,
    )
    from epibind.commands.shared.outputs import TableOutput
    from epibind.formats.variants import read_variants
    from epibind.genome.alphabet import METHYL

    destination = TableOutput(output)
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
