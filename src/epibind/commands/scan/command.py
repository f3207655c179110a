"""`scan`: every match of any number of motifs."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from epibind.commands.shared.inputs import (
    GenomeInput,
    MethylationInput,
    MotifsInput,
    RegionsInput,
    choose_contigs,
    choose_motifs,
    load_genome,
    load_intervals,
    load_regions,
    path_of,
    require_same_alphabet,
)
from epibind.commands.shared.outputs import TableOutput
from epibind.formats.background import read_frequencies
from epibind.formats.genome import RepeatedContig
from epibind.formats.pbm import is_pbm_table, read_pbm_table
from epibind.formats.text import FilePath
from epibind.genome.alphabet import PLAIN, Alphabet
from epibind.genome.regions import placed_on, whole_peaks
from epibind.genome.sequences import Sequences
from epibind.motifs.background import Background
from epibind.motifs.models import UNIFORM
from epibind.motifs.scanning.pbm import EScores
from epibind.motifs.scanning.scan import Scan
from epibind.motifs.scanning.territory import Territory
from epibind.runtime.errors import OptionError
from epibind.runtime.jit import Array
from epibind.runtime.parallel import workers


def scan(
    motifs: MotifsInput,
    sequences: RegionsInput | None = None,
    *,
    genome: GenomeInput | None = None,
    regions: FilePath | pl.DataFrame | None = None,
    chroms: str | Sequence[str] | None = None,
    methylation: MethylationInput | None = None,
    alphabet: str | None = None,
    motif: str | None = None,
    p_value: float | None = None,
    background_model: FilePath | Sequence[float] = "uniform",
    local_background: bool = False,
    top: int | None = None,
    e_score: float = 0.4,
    output: FilePath | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Scan:
    """Find the matches in a genome, in regions of it, or in FASTA `sequences`.

    With an `output`, hits stream into it. Either way the result gives them as `.table`, or as
    `.batches()` when they are many.
    """
    inputs = [motifs, sequences, genome, regions, methylation, background_model]
    destination = TableOutput(output, inputs, piped_as="bed")
    frequencies = _frequencies(background_model)
    with workers(threads, scheduler=scheduler):
        path = path_of(motifs)
        is_pbm = path is not None and Path(path).is_file() and is_pbm_table(path)
        targets = read_pbm_table(path) if path and is_pbm else choose_motifs(motifs, motif)
        listed = [targets] if isinstance(targets, EScores) else targets
        territory = _territory(
            sequences, genome, regions, chroms, methylation, alphabet, listed[0].alphabet
        )
        for target in listed:
            require_same_alphabet(target, territory.alphabet)
        unsampled = frequencies is not None and territory.alphabet == PLAIN
        sample = Sequences.from_text([]) if unsampled else territory.sample()
        background = Background.of(sample, frequencies)
        found = Scan(targets, territory, background, p_value, e_score, top, local_background)
        if output is not None:
            destination.write(found.batches(), found.summary())
            return found
    return replace(found, threads=threads, scheduler=scheduler)


def _frequencies(model: FilePath | Sequence[float]) -> Array | None:
    """None stands for the scanned sequence's own."""
    if not isinstance(model, str | os.PathLike):
        return np.array(model, float)
    named = {"uniform": UNIFORM, "genome": None}
    return named[str(model).lower()] if str(model).lower() in named else read_frequencies(model)


def _territory(
    sequences: RegionsInput | None,
    genome: GenomeInput | None,
    regions: FilePath | pl.DataFrame | None,
    chroms: str | Sequence[str] | None,
    methylation: MethylationInput | None,
    alphabet: str | None,
    expected: Alphabet,
) -> Territory:
    whole = regions is None and chroms is None
    if (sequences is None) == (genome is None) or (genome is None and not whole):
        raise OptionError(
            "Give either FASTA sequences, or a --genome (with --regions or --chroms)."
        )
    if genome is not None:
        intervals = None if regions is None else load_intervals(regions)
        try:
            source = load_genome(genome, methylation, alphabet)
        except RepeatedContig:
            if not whole or methylation is not None:
                raise
        else:
            placed = None if intervals is None else placed_on(source, intervals, path_of(regions))
            return Territory.of_genome(source, placed, choose_contigs(source, chroms))
    given = path_of(genome) or sequences
    assert given is not None
    return Territory.of_sequences(
        load_regions(given, None, methylation, alphabet, whole_peaks, expected)
    )
