"""Loading and checking the inputs of `scan`."""

import os
from collections.abc import Sequence

import numpy as np
import polars as pl

from epibind.commands.scan.headers import placed_by_headers
from epibind.commands.shared.inputs import (
    GenomeInput,
    MethylationInput,
    RegionsInput,
    choose_contigs,
    load_genome,
    load_intervals,
    load_regions,
    path_of,
)
from epibind.formats.background import read_frequencies
from epibind.formats.genome import RepeatedContig
from epibind.formats.text import FilePath
from epibind.genome.alphabet import Alphabet
from epibind.genome.placement import placed_on
from epibind.genome.regions import whole_peaks
from epibind.motifs.models import UNIFORM
from epibind.motifs.scanning.territory import Territory
from epibind.runtime.errors import OptionError
from epibind.runtime.jit import Array


def background_frequencies(model: FilePath | Sequence[float]) -> Array | None:
    """Read the frequencies. None stands for the scanned sequence's own."""
    if not isinstance(model, str | os.PathLike):
        return np.array(model, float)
    named = {"uniform": UNIFORM, "genome": None}
    return named[str(model).lower()] if str(model).lower() in named else read_frequencies(model)


def load_territory(
    sequences: RegionsInput | None,
    genome: GenomeInput | None,
    *,
    regions: FilePath | pl.DataFrame | None,
    chroms: str | Sequence[str] | None,
    methylation: MethylationInput | None,
    alphabet: str | None,
    expected: Alphabet,
    genomic_positions: bool,
) -> Territory:
    whole = regions is None and chroms is None
    if (sequences is None) == (genome is None) or (genome is None and not whole):
        raise OptionError(
            "Give either FASTA sequences, or a --genome (with --regions or --chroms)."
        )
    if genome is not None:
        if genomic_positions:
            raise OptionError("--genomic-positions is for FASTA sequences. Leave it out.")
        intervals = None if regions is None else load_intervals(regions)
        try:
            source = load_genome(genome, methylation, alphabet)
        except RepeatedContig:
            if not whole or methylation is not None:
                raise
        else:
            if intervals is not None:
                intervals = placed_on(source, intervals, path_of(regions), "regions")
            return Territory.of_genome(source, intervals, choose_contigs(source, chroms))
    given = path_of(genome) or sequences
    assert given is not None
    records = load_regions(
        given, None, methylation, alphabet, whole_peaks, expected, any_length=True
    )
    if genomic_positions:
        records = placed_by_headers(records, path_of(given))
    return Territory.of_sequences(records)
