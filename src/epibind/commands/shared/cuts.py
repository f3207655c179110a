"""Turn files of DNase or ATAC reads into cuts that follow one convention."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import polars as pl

from epibind.analysis.footprints.bias import Bias
from epibind.analysis.footprints.shift import aligned, letter_profiles
from epibind.commands.options import CutOptions
from epibind.commands.shared.inputs import as_paths, load_intervals, path_of
from epibind.formats.bias_table import read_propensities
from epibind.formats.reads import is_track, open_reads
from epibind.formats.reads.barcodes import read_barcodes
from epibind.formats.reads.tabular import ReadTable
from epibind.formats.reads.tracks import CutTrack
from epibind.formats.text import FilePath, existing_file
from epibind.genome.contigs import ContigNames, first_few
from epibind.genome.cuts import Cuts, collect_cuts
from epibind.genome.intervals import overlaps_any
from epibind.genome.placement import left_out, placed_on
from epibind.genome.reads import ReadSource, check_header
from epibind.genome.source import Genome
from epibind.runtime.errors import InputError, OptionError
from epibind.runtime.jit import Array
from epibind.runtime.memo import remembered
from epibind.runtime.progress import announce

ReadsInput = FilePath | Sequence[FilePath]
TableInput = FilePath | pl.DataFrame


@dataclass(frozen=True, eq=False)
class CutFiles:
    """Opened at once, so that a bad file is refused early; read when they are needed."""

    sources: list[ReadSource]
    keys: list[tuple[Path, CutOptions]]
    """What decides each source's cuts, so that the steps of a study decode it once."""
    assay: str | None

    @classmethod
    def open(cls, reads: ReadsInput, options: CutOptions) -> CutFiles:
        paths = [existing_file(path).resolve() for path in as_paths(reads)]
        if not paths or len(set(paths)) < len(paths):
            raise OptionError("Give at least one file of reads, and none twice.")
        return cls(
            [_source(path, options) for path in as_paths(reads)],
            [(path, replace(options, assay=None)) for path in paths],
            options.assay,
        )

    def __add__(self, other: CutFiles) -> CutFiles:
        return CutFiles(self.sources + other.sources, self.keys + other.keys, self.assay)

    @property
    def name(self) -> str:
        """Name the sample after its files, in full: a stem such as "atac" would read as a word."""
        return first_few(Path(source.name).name for source in self.sources)

    def read(self, genome: Genome | None, presumed: str | None = None) -> Cuts:
        announce("Reading the cuts")
        if genome is not None:
            for source in self.sources:
                check_header(source, genome.lengths)

        def decoded(source: ReadSource) -> tuple[Cuts, dict[int, Array | None]]:
            cuts = collect_cuts(source, genome.lengths if genome else None)
            return cuts, letter_profiles(cuts, genome)

        parts = [
            aligned(
                *remembered((key, genome is None), partial(decoded, source)),
                assay=self.assay,
                shifted=_says_shifted(source),
                presumed=presumed,
            )
            for source, key in zip(self.sources, self.keys, strict=True)
        ]
        require_one_assay(
            [(source.name, part.assay) for source, part in zip(self.sources, parts, strict=True)]
        )
        return replace(parts[0], layers=[layer for part in parts for layer in part.layers])


def require_one_assay(assays: Sequence[tuple[str, str]]) -> None:
    names = {assay: name for name, assay in assays}
    if len(names) > 1:
        raise InputError(
            f"{names['atac']} looks like ATAC, but {names['dnase']} like DNase. Their footprints "
            "differ, so keep them apart; if both are one assay, name it with --assay."
        )


def load_bias(bias: TableInput | None) -> Bias | None:
    return None if bias is None else Bias(read_propensities(bias)[None])


def load_placed(intervals: TableInput, genome: Genome) -> pl.DataFrame:
    return placed_on(genome, load_intervals(intervals), path_of(intervals))


def load_blacklist(given: TableInput | None, genome: Genome | None) -> pl.DataFrame | None:
    """Load it, and refuse one that has none of the genome's contigs."""
    if given is None:
        return None
    intervals = load_intervals(given)
    if genome is not None:
        ContigNames(genome.lengths).shared(intervals["chrom"].unique(), path_of(given))
    return intervals


def outside(
    blacklist: pl.DataFrame | None, table: pl.DataFrame, rows: str, path: str | None = None
) -> pl.DataFrame:
    """Drop the `rows` that overlap the blacklist, and say how many they are."""
    if blacklist is None or not len(table):
        return table
    banned = overlaps_any(table, ContigNames(table["chrom"].unique()).renamed(blacklist))
    if banned.all():
        raise InputError(f"the blacklist covers all {len(table):,} {rows}. Check it.", path)
    left_out(int(banned.sum()), len(table), rows, "overlap the blacklist", path)
    return table.filter(~banned)


def _source(path: FilePath, options: CutOptions) -> ReadSource:
    source = (
        CutTrack.open(path)
        if is_track(path)
        else open_reads(path, options.min_mapq, options.keep_duplicates)
    )
    if options.barcodes is None:
        return source
    if not (isinstance(source, ReadTable) and source.has_barcodes):
        raise InputError("it has no barcodes to choose cells by. Give 10x fragments.", path)
    return replace(source, barcodes=read_barcodes(options.barcodes, options.group))


def _says_shifted(source: ReadSource) -> bool:
    """Say whether these are 10x fragments, or named .tn5. as ENCODE's shifted reads are."""
    if not isinstance(source, ReadTable):
        return False
    return ".tn5." in Path(source.name).name.lower() or (
        source.has_barcodes and len(source.file.sample[0]) > 4
    )
