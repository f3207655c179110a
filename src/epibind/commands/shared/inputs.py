"""Turn what users pass, paths or objects, into core objects that are known to fit together."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import cast

import numpy as np
import polars as pl

from epibind.analysis.methylomes.pooling import pool_calls
from epibind.formats.bigwig import is_bigwig
from epibind.formats.call_tracks import CallTrack
from epibind.formats.calls import CallFile
from epibind.formats.frames import TableSource
from epibind.formats.frames import is_frame as is_frame
from epibind.formats.frames import load_frame as load_frame
from epibind.formats.genome import open_genome
from epibind.formats.intervals import read_intervals
from epibind.formats.matrix import is_matrix
from epibind.formats.methylome import StoredCalls, is_stored_methylome, read_methylome
from epibind.formats.motifs import read_motifs
from epibind.formats.sequences import (
    holds_sequences,
    listed_sequences,
    read_sequences,
    require_short,
)
from epibind.formats.text import FilePath, existing_file, say_layout
from epibind.genome.alphabet import METHYL, PLAIN, Alphabet, alphabet_named
from epibind.genome.calls import CallSource
from epibind.genome.contigs import ContigNames
from epibind.genome.methylome import MethylatedGenome, Methylome
from epibind.genome.placement import placed_on
from epibind.genome.regions import Regions
from epibind.genome.source import Genome
from epibind.motifs.motif import Motif
from epibind.motifs.scanning.pbm import EScores
from epibind.runtime.errors import AlphabetMismatch, InputError, OptionError
from epibind.runtime.parallel import broadcast
from epibind.runtime.progress import remark

GenomeInput = FilePath | Genome
MethylationInput = TableSource | Iterable[TableSource] | Methylome
MotifsInput = FilePath | Motif | Iterable[Motif | FilePath]
IntervalsInput = TableSource | Iterable[TableSource]
RegionsInput = IntervalsInput | Regions | Iterable[str] | Mapping[str, str]

_FEW_MOTIFS = 20


def path_of(given: object) -> str | None:
    """Give the path that messages name, if this is one."""
    return os.fspath(given) if isinstance(given, str | os.PathLike) else None


def stem_of(path: FilePath) -> str:
    """Name a file's contents for a report."""
    return Path(Path(path).name.removesuffix(".gz")).stem


def as_paths(given: TableSource | Iterable[TableSource]) -> list[FilePath]:
    """List one path, or each of several, where a data frame will not do."""
    tables = as_tables(given)
    paths: list[FilePath] = [table for table in tables if isinstance(table, str | os.PathLike)]
    if len(paths) < len(tables):
        raise OptionError("Give the path of a file, or a list of paths.")
    return paths


def as_tables(given: TableSource | Iterable[TableSource]) -> list[TableSource]:
    """List one path or data frame, or each of several."""
    if isinstance(given, str | os.PathLike) or is_frame(given):
        return [given]
    if not isinstance(given, Iterable):
        raise OptionError(f"Give a path or a data frame, not {type(given).__name__}.")
    return list(given)


def declared(alphabet: str | None) -> Alphabet | None:
    return None if alphabet is None else alphabet_named(alphabet)


def load_motifs(motifs: MotifsInput) -> list[Motif]:
    """Read motifs from any supported file, or from `jaspar:NAME_OR_ID`."""
    if isinstance(motifs, str | os.PathLike):
        return read_motifs(motifs)
    if isinstance(motifs, Motif):
        return [motifs]
    if not (listed := [motif for given in motifs for motif in load_motifs(given)]):
        raise InputError("The list of motifs is empty.")
    return listed


def choose_motifs(motifs: MotifsInput, key: str | None) -> list[Motif]:
    """Load the motifs with the given name or id, or all."""
    loaded = load_motifs(motifs)
    if chosen := [motif for motif in loaded if key is None or motif.answers_to(key)]:
        return chosen
    labels = ", ".join(motif.label for motif in loaded[:10]) + (", ..." if loaded[10:] else "")
    raise OptionError(f"No motif is called {key!r}. Choose from: {labels}.")


def few_motifs(motifs: MotifsInput, key: str | None, methylated: bool) -> list[Motif]:
    chosen = choose_motifs(motifs, key)
    if len(chosen) > _FEW_MOTIFS:
        raise OptionError(
            f"{len(chosen):,} motifs are given, and the limit is {_FEW_MOTIFS}. Choose the "
            "factor's with --motif."
        )
    for motif in () if methylated else chosen:
        require_same_alphabet(motif, PLAIN)
    return chosen


def load_genome(
    genome: GenomeInput, methylation: MethylationInput | None = None, alphabet: str | None = None
) -> Genome:
    """Open a FASTA or 2bit file, with a methylome laid over it if one is given."""
    letters = declared(alphabet)
    if methylation is not None and letters == PLAIN:
        raise OptionError("--alphabet plain would ignore --methylation. Leave one of them out.")
    if methylation is not None and not isinstance(methylation, Methylome):
        methylation = as_tables(methylation)
        for path in filter(None, map(path_of, methylation)):  # before the genome, which is slow
            existing_file(path)
    if not isinstance(genome, Genome):
        genome = open_genome(genome, (letters or PLAIN) if methylation is None else PLAIN)
    if methylation is None:
        return broadcast(genome)
    if genome.alphabet != PLAIN:
        raise AlphabetMismatch("This genome is methylated already. Give a plain one.")
    return MethylatedGenome(broadcast(genome), load_methylome(methylation, genome))


def load_methylome(methylation: MethylationInput, genome: GenomeInput | None = None) -> Methylome:
    """Open a stored methylome, or pool raw calls. Either is checked against a given genome."""
    source = None if genome is None else load_genome(genome)
    if isinstance(methylation, Methylome):
        return methylation if source is None else methylation.matched_to(source)
    tables = as_tables(methylation)
    if len(tables) == 1 and (path := path_of(tables[0])) and is_stored_methylome(path):
        stored = read_methylome(path)
        say_layout(path, "a stored methylome")
        remark(*stored.notes)
        return stored if source is None else stored.matched_to(source, path)
    pooled = pool_calls(open_calls(tables), source, cutoff=None, min_depth=1)
    remark(*pooled.notes)
    return pooled


def open_calls(tables: Sequence[TableSource]) -> list[CallSource]:
    if not tables:
        raise OptionError("Give at least one file of methylation calls.")
    seen = set()
    for path in filter(None, map(path_of, tables)):
        if is_matrix(path):
            raise InputError(
                "this is a table of an array's probes. Give it to methyl-score or activity, or "
                "give calls from sequencing.",
                path,
            )
        if (file := existing_file(path).resolve()) in seen:
            raise InputError("this file is given twice, which would double its reads.", path)
        seen.add(file)
    return [_open_calls(table) for table in tables]


def _open_calls(table: TableSource) -> CallSource:
    path = path_of(table)
    if path and is_stored_methylome(path):
        return StoredCalls.open(path)
    return CallTrack.open(path) if path and is_bigwig(path) else CallFile.open(table)


def load_intervals(intervals: IntervalsInput) -> pl.DataFrame:
    """Read a file or a data frame, or several one after another."""
    if not (tables := as_tables(intervals)):
        raise OptionError("Give at least one file of intervals.")
    return pl.concat(map(read_intervals, tables))


def load_regions(
    given: RegionsInput,
    genome: GenomeInput | None,
    methylation: MethylationInput | None,
    alphabet: str | None,
    windows: Callable[[pl.DataFrame], pl.DataFrame],
    expected: Alphabet = PLAIN,
    *,
    any_length: bool = False,
) -> Regions:
    """Take sequences as they are, or fetch the `windows` of intervals from the genome.

    Unless the user declares an `alphabet`, sequences must look like the `expected` one. Unless
    `any_length` will do, a genome in their place is refused.
    """
    path = path_of(given)
    if isinstance(given, Regions) or are_sequences(given):
        if methylation is not None:
            raise InputError(
                "FASTA has no coordinates to lay --methylation on. Give peaks and a --genome, or "
                "sequences in the letters ACGTMH with --alphabet methyl.",
                path,
            )
        if isinstance(given, Regions):
            return given
        letters, confirm = declared(alphabet) or expected, alphabet is None
        if path:
            return read_sequences(path, letters, confirm=confirm, any_length=any_length)
        return listed_sequences(cast(Iterable[str], given), letters, confirm=confirm)
    intervals = load_intervals(given)
    if genome is None:
        raise InputError("intervals need a --genome to take their sequence from.", path)
    if not len(intervals):
        raise InputError("The table of intervals has no rows.", path)
    if not any_length:
        lengths = (intervals["end"] - intervals["start"]).to_numpy()
        require_short(int(np.median(lengths)), 0, path)
    source = load_genome(genome, methylation, alphabet)
    stretches = windows(placed_on(source, intervals, path))
    if not any_length:
        require_short(0, int((stretches["end"] - stretches["start"]).sum()), path)
    return Regions.from_windows(stretches, source)


def are_sequences(given: object) -> bool:
    """Tell sequences, in a file, a list or a mapping, from intervals and lists of their files."""
    if path := path_of(given):
        return holds_sequences(path)
    if is_frame(given) or not isinstance(given, Collection):
        return False
    first = next(iter(given.values() if isinstance(given, Mapping) else given), "")
    if isinstance(first, str):
        return not re.search(r"[./]", first) and not Path(first[:255]).is_file()
    return not isinstance(first, os.PathLike) and not is_frame(first)


def choose_contigs(genome: Genome, chroms: str | Sequence[str] | None) -> list[str] | None:
    """Give a list of contigs, or comma-separated text, the genome's names."""
    if chroms is None:
        return None
    names = ContigNames(genome.lengths)
    given = [name.strip() for name in (chroms.split(",") if isinstance(chroms, str) else chroms)]
    found = names.mapping(given)
    if unknown := [name for name in given if name not in found]:
        raise OptionError(f"--chroms names {unknown[0]!r}, which is not a contig of the genome.")
    return list(found.values())


def require_same_alphabet(motif: Motif | EScores, alphabet: Alphabet) -> None:
    if motif.alphabet == METHYL and alphabet == PLAIN:
        raise AlphabetMismatch(
            f"Motif {motif.label} has the methylated alphabet ACGTMH, but the sequences are plain. "
            "Give --methylation, or pass --alphabet methyl to read them as they are."
        )
    if motif.alphabet == PLAIN and alphabet == METHYL:
        raise AlphabetMismatch(
            f"Motif {motif.label} has the plain alphabet ACGT, but the sequences are methylated. "
            "Leave out --methylation and --alphabet methyl, or give a methylated model."
        )
