"""Turn files of DNase or ATAC reads into cuts that follow one convention."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Final

import polars as pl

from epibind.analysis.footprints.bias import Bias
from epibind.analysis.footprints.shift import aligned
from epibind.commands.options import CutOptions
from epibind.commands.shared.inputs import as_paths, load_intervals, path_of
from epibind.formats.bias_table import read_propensities
from epibind.formats.reads import is_track, open_reads
from epibind.formats.reads.barcodes import read_barcodes
from epibind.formats.reads.tabular import ReadTable
from epibind.formats.reads.tracks import CutTrack
from epibind.formats.text import FilePath, existing_file
from epibind.genome.contigs import ContigNames
from epibind.genome.cuts import Cuts, collect_cuts
from epibind.genome.reads import ReadSource, check_header
from epibind.genome.regions import placed_on
from epibind.genome.source import Genome
from epibind.runtime.errors import InputError, OptionError
from epibind.runtime.progress import announce

ASSAYS: Final = ("dnase", "atac")

ReadsInput = FilePath | Sequence[FilePath]
TableInput = FilePath | pl.DataFrame


@dataclass(frozen=True, eq=False)
class CutFiles:
    """Opened at once, so that a bad file is refused early; read when they are needed."""

    sources: list[ReadSource]
    assay: str | None

    @classmethod
    def open(cls, reads: ReadsInput, options: CutOptions) -> "CutFiles":
        paths = [existing_file(path).resolve() for path in as_paths(reads)]
        if not paths or len(set(paths)) < len(paths):
            raise OptionError("Give at least one file of reads, and none twice.")
        return cls([_source(path, options) for path in as_paths(reads)], options.assay)

    def read(self, genome: Genome | None, presumed: str | None = None) -> Cuts:
        announce("Reading the cuts")
        for source in self.sources if genome else ():
            check_header(source, genome.lengths)  # type: ignore[union-attr]
        parts = [
            aligned(
                collect_cuts(source, genome.lengths if genome else None),
                genome,
                self.assay,
                _says_shifted(source),
                presumed,
            )
            for source in self.sources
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


def named_as(cuts: Cuts, intervals: pl.DataFrame, path: str | None) -> pl.DataFrame:
    """Intervals under the contig names that the cuts have."""
    names, given = ContigNames(cuts.contigs), intervals["chrom"].unique(maintain_order=True)
    if not names.mapping(given):
        raise names.none_shared(given, path, "reads")
    return names.renamed(intervals)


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
    """10x fragments are, and so is what ENCODE names .tn5."""
    if not isinstance(source, ReadTable):
        return False
    return ".tn5." in Path(source.name).name.lower() or (
        source.has_barcodes and len(source.file.sample[0]) > 4
    )
