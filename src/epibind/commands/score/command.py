"""`score`: each sequence's best site."""

import polars as pl

from epibind.commands.shared.inputs import (
    GenomeInput,
    MethylationInput,
    MotifsInput,
    RegionsInput,
    choose_motifs,
    load_regions,
    require_same_alphabet,
)
from epibind.commands.shared.outputs import TableOutput
from epibind.formats.text import FilePath
from epibind.genome.regions import whole_peaks
from epibind.motifs.best_sites import best_site_table
from epibind.runtime.parallel import workers


def score(
    motifs: MotifsInput,
    sequences: RegionsInput,
    *,
    genome: GenomeInput | None = None,
    methylation: MethylationInput | None = None,
    alphabet: str | None = None,
    motif: str | None = None,
    output: FilePath | None = None,
    threads: int | None = None,
) -> pl.DataFrame:
    """The best site of one motif (by default the first) in each sequence or peak, in order."""
    destination = TableOutput(output, [motifs, sequences, genome, methylation])
    with workers(threads):
        chosen = choose_motifs(motifs, motif)[0]
        regions = load_regions(
            sequences, genome, methylation, alphabet, whole_peaks, chosen.alphabet
        )
        require_same_alphabet(chosen, regions.sequences.alphabet)
        table = best_site_table(chosen, regions)
    destination.write(table)
    return table
