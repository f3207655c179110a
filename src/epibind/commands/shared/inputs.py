"""Turn what users pass, paths or objects, into core objects that are known to fit together."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import polars as pl

from epibind.analysis.methylomes.pooling import pool_calls
from epibind.formats.bigwig import is_bigwig
from epibind.formats.call_tracks import CallTrack
from epibind.formats.calls import CallFile
from epibind.formats.fasta import is_fasta, read_sequences
from epibind.formats.genome import open_genome
from epibind.formats.intervals import complete_intervals, read_intervals
from epibind.formats.matrix import is_matrix
from epibind.formats.methylome import is_stored_methylome, read_methylome
from epibind.formats.motifs import read_motifs
from epibind.formats.text import FilePath, existing_file, is_parquet
from epibind.genome.alphabet import METHYL, PLAIN, Alphabet, alphabet_named
from epibind.genome.calls import CallSource
from epibind.genome.contigs import ContigNames
from epibind.genome.methylome import MethylatedGenome, Methylome
from epibind.genome.regions import Regions, placed_on
from epibind.genome.source import Genome
from epibind.motifs.motif import Motif
from epibind.motifs.scanning.pbm import EScores
from epibind.runtime.errors import AlphabetMismatch, InputError, OptionError
from epibind.runtime.parallel import bulky

GenomeInput = FilePath | Genome
MethylationInput = FilePath | Sequence[FilePath] | Methylome
MotifsInput = FilePath | Motif | Sequence[Motif]
RegionsInput = FilePath | pl.DataFrame | Regions

_FEW_MOTIFS = 20


def path_of(given: object) -> str | None:
    """For error messages."""
    return os.fspath(given) if isinstance(given, str | os.PathLike) else None


def stem_of(path: FilePath) -> str:
    """What a file's contents are called in a report."""
    return Path(Path(path).name.removesuffix(".gz")).stem


def as_paths(given: FilePath | Sequence[FilePath]) -> list[FilePath]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def declared(alphabet: str | None) -> Alphabet | None:
    return None if alphabet is None else alphabet_named(alphabet)


def load_motifs(motifs: MotifsInput) -> list[Motif]:
    """Read motifs from any supported file, or from `jaspar:NAME_OR_ID`."""
    if isinstance(motifs, str | os.PathLike):
        return read_motifs(motifs)
    if not (listed := [motifs] if isinstance(motifs, Motif) else list(motifs)):
        raise InputError("The list of motifs is empty.")
    return listed


def choose_motifs(motifs: MotifsInput, key: str | None) -> list[Motif]:
    """Those with the given name or id, or all."""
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
        for path in as_paths(methylation):  # before the genome, which may take a while
            existing_file(path)
    if not isinstance(genome, Genome):
        genome = open_genome(genome, (letters or PLAIN) if methylation is None else PLAIN)
    if methylation is None:
        return bulky(genome)
    if genome.alphabet != PLAIN:
        raise AlphabetMismatch("This genome is methylated already. Give a plain one.")
    return MethylatedGenome(bulky(genome), load_methylome(methylation, genome))


def load_methylome(methylation: MethylationInput, genome: GenomeInput | None = None) -> Methylome:
    """Open a stored methylome, or pool raw calls. Either is checked against a given genome."""
    source = None if genome is None else load_genome(genome)
    if isinstance(methylation, Methylome):
        return methylation if source is None else methylation.matched_to(source)
    paths = as_paths(methylation)
    if len(paths) == 1 and is_stored_methylome(paths[0]):
        stored = read_methylome(paths[0])
        return stored if source is None else stored.matched_to(source, path_of(paths[0]))
    return pool_calls(open_calls(paths), source, cutoff=None, min_depth=1)


def open_calls(paths: Sequence[FilePath]) -> list[CallSource]:
    if not paths:
        raise OptionError("Give at least one file of methylation calls.")
    seen = set()
    for path in paths:
        if is_stored_methylome(path):
            raise InputError("a stored methylome cannot be pooled. Give the raw calls.", path)
        if is_matrix(path) and not is_parquet(path):
            raise InputError(
                "this is a table of an array's probes. Give it to methyl-score or activity, or "
                "give calls from sequencing.",
                path,
            )
        if (file := existing_file(path).resolve()) in seen:
            raise InputError("this file is given twice, which would double its reads.", path)
        seen.add(file)
    return [(CallTrack if is_bigwig(path) else CallFile).open(path) for path in paths]


def load_intervals(intervals: FilePath | pl.DataFrame) -> pl.DataFrame:
    if isinstance(intervals, pl.DataFrame):
        return complete_intervals(intervals)
    return read_intervals(intervals)


def load_regions(
    given: RegionsInput,
    genome: GenomeInput | None,
    methylation: MethylationInput | None,
    alphabet: str | None,
    windows: Callable[[pl.DataFrame], pl.DataFrame],
    expected: Alphabet = PLAIN,
) -> Regions:
    """FASTA as it is, or the `windows` of intervals, fetched from the genome.

    Unless the user declares an `alphabet`, FASTA must look like the `expected` one.
    """
    path = path_of(given)
    if isinstance(given, Regions) or (not isinstance(given, pl.DataFrame) and is_fasta(given)):
        if methylation is not None:
            raise InputError(
                "FASTA has no coordinates to lay --methylation on. Give peaks and a --genome, or "
                "sequences in the letters ACGTMH with --alphabet methyl.",
                path,
            )
        return (
            given
            if isinstance(given, Regions)
            else read_sequences(given, declared(alphabet) or expected, confirm=alphabet is None)
        )
    intervals = load_intervals(given)
    if genome is None:
        raise InputError("intervals need a --genome to take their sequence from.", path)
    source = load_genome(genome, methylation, alphabet)
    return Regions.from_windows(windows(placed_on(source, intervals, path)), source)


def choose_contigs(genome: Genome, chroms: str | Sequence[str] | None) -> list[str] | None:
    """A list, or comma-separated text, of contigs under the genome's names."""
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
