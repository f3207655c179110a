"""What is known beforehand: the genes, and a library of motifs that is given or fits the data."""

from collections.abc import Mapping, Sequence

import polars as pl

from epibind.commands.shared.inputs import MotifsInput, load_motifs, path_of
from epibind.formats.gtf import read_genes
from epibind.formats.motifs import JASPAR_PREFIX, read_motifs
from epibind.formats.motifs.families import classified, jaspar_group_for, jaspar_group_of
from epibind.formats.text import FilePath
from epibind.genome.placement import placed_on
from epibind.genome.source import Genome
from epibind.motifs.comparison import Library
from epibind.motifs.motif import Motif
from epibind.runtime.errors import OptionError

_GROUPS = ("vertebrates", "fungi", "insects", "plants", "nematodes")
_CLOSE_SIMILARITY = 0.85
_CLEAR_LEAD = 0.1


def load_library(
    library: MotifsInput | None, genome: Genome | None = None, factor: str | None = None
) -> Library:
    """Load the given library. Without one, the genome or else the factor picks JASPAR's group."""
    if library is None:
        library = library_name(None if genome is None else genome.lengths, factor)
    return classified(load_motifs(library), str(path_of(library) or "the given motifs"))


def library_name(contig_lengths: Mapping[str, int] | None, factor: str | None = None) -> str:
    """Name the group of JASPAR that fits a genome, such as jaspar:fungi.

    Groups reuse names, so the factor's name is asked only without a genome.
    """
    if contig_lengths is None:
        return JASPAR_PREFIX + (jaspar_group_of(factor or "") or _GROUPS[0])
    return JASPAR_PREFIX + (jaspar_group_for(contig_lengths) or _GROUPS[0])


def library_advice(motifs: Sequence[Motif], library: Library) -> list[str]:
    """Point to another of JASPAR's groups if it knows the first motif clearly better."""
    if not motifs or not library.source.startswith(JASPAR_PREFIX):
        return []
    frequencies = motifs[0].frequencies
    least = max(library.similarities(frequencies).max() + _CLEAR_LEAD, _CLOSE_SIMILARITY)
    if least > 1:
        return []
    matches = [
        (match, group)
        for group in _GROUPS
        for match in Library(read_motifs(JASPAR_PREFIX + group)).matches(frequencies, least)[:1]
    ]
    if not matches:
        return []
    match, group = max(matches, key=lambda each: each[0].similarity)
    return [
        f"The main motif is most like that of {match.motif.name}, among JASPAR's {group}. If the "
        f"sequences are from {group}, run again with --library {JASPAR_PREFIX}{group}."
    ]


def load_genes(gtf: FilePath, genome: Genome | None) -> pl.DataFrame:
    """Read the genes, under the genome's contig names."""
    if genome is None:
        raise OptionError("--gtf needs peaks with a --genome, since FASTA has no coordinates.")
    return placed_on(genome, read_genes(gtf).with_columns(start="tss"), path_of(gtf), "genes")
