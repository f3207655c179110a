"""`scan`: every match of any number of motifs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    AlphabetName,
    Chroms,
    Genome,
    Methylation,
    Motifs,
    OutputTable,
    Scheduler,
    SequenceSet,
    Table,
    Threads,
)
from epibind.runtime.options import Input, Range
lazy from epibind.commands.scan.inputs import background_frequencies, load_territory
lazy from epibind.commands.shared.inputs import choose_motifs, path_of, require_same_alphabet
lazy from epibind.commands.shared.outputs import TableOutput
lazy from epibind.formats.pbm import is_pbm_table, read_pbm_table
lazy from epibind.formats.text import FilePath
lazy from epibind.genome.alphabet import PLAIN
lazy from epibind.genome.sequences import Sequences
lazy from epibind.motifs.background import Background
lazy from epibind.motifs.scanning.pbm import EScores
lazy from epibind.motifs.scanning.scan import Scan


@command("scan", Question.WHERE)
def scan(
    motifs: Motifs,
    sequences: SequenceSet | None = None,
    *,
    genome: Genome | None = None,
    regions: Table | None = None,
    chroms: Chroms | None = None,
    methylation: Methylation | None = None,
    alphabet: AlphabetName | None = None,
    motif: str | None = None,
    p_value: Annotated[float, Range(1e-30, 1)] | None = None,
    background_model: Annotated["FilePath | Sequence[float]", Input(is_text=True)] = "uniform",
    local_background: bool = False,
    top: Annotated[int, Range(1)] | None = None,
    e_score: Annotated[float, Range(-0.5, 0.5)] = 0.4,
    q_values: bool = False,
    genomic_positions: bool = False,
    output: OutputTable = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> "Scan":
    """Find every match of any number of motifs.

    Args:
        sequences: FASTA to scan, in place of --genome.
        regions: Scan only these intervals of the genome.
        chroms: Scan only these contigs, separated by commas.
        motif: The name or id of the motif to use; by default, all.
        p_value: Report windows with at most this p-value; by default 1e-4.
        background_model: uniform, genome, frequencies as A,C,G,T, or a MEME background file.
        local_background: Score each hit against the 500 bp around it, and keep it if above zero.
        top: Keep only each motif's best sites, this many.
        e_score: Where MOTIFS is a table of PBM 8-mers, the E-score that two in a row must reach.
        q_values: Give each hit a q-value, the false discovery rate among its motif's hits that are
            as good. The sequence is then scanned twice.
        genomic_positions: Where FASTA headers are regions, such as chr1:100-200, report positions
            in the genome.

    Writes:
        output: A row for each hit: `chrom`, `start`, `end`, `name` (the motif's id and name),
            `score` (log2 odds), `strand`, `p_value` and `site` (along its own strand). With
            methylation, `level` is the mean of its measured CpGs and `cpgs` their number. With
            --q-values, `q_value` comes last.
    """

    destination = TableOutput(output, piped_as="bed")
    frequencies = background_frequencies(background_model)
    path = path_of(motifs)
    is_pbm = path is not None and Path(path).is_file() and is_pbm_table(path)
    targets = read_pbm_table(path) if path and is_pbm else choose_motifs(motifs, motif)
    listed = [targets] if isinstance(targets, EScores) else targets
    territory = load_territory(
        sequences,
        genome,
        regions=regions,
        chroms=chroms,
        methylation=methylation,
        alphabet=alphabet,
        expected=listed[0].alphabet,
        genomic_positions=genomic_positions,
    )
    for target in listed:
        if target.alphabet != PLAIN:
            require_same_alphabet(target, territory.alphabet)
    unsampled = frequencies is not None and territory.alphabet == PLAIN
    sample = Sequences.from_text([]) if unsampled else territory.sample()
    background = Background.of(sample, frequencies)
    found = Scan(
        targets,
        territory,
        background,
        p_value=p_value,
        e_score=e_score,
        top=top,
        local_background=local_background,
        q_values=q_values,
    )
    if output is not None:
        destination.write(found.batches_for(destination.kind), found.summary())
        return found
    return replace(found, threads=threads, scheduler=scheduler)
