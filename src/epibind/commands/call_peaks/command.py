"""`call-peaks`: binding events from aligned reads, jointly across conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from epibind.analysis.peaks.differential import design_matrix
from epibind.analysis.peaks.libraries import Replicate, without_duplicates
from epibind.analysis.peaks.result import CallingSettings, Calls
from epibind.analysis.peaks.run import call_events
from epibind.commands.shared.inputs import (
    GenomeInput,
    MotifsInput,
    as_paths,
    load_genome,
    load_intervals,
    load_motifs,
)
from epibind.commands.shared.outputs import FolderOutput, file_stems
from epibind.formats.genome import is_genome
from epibind.formats.intervals import write_narrowpeak
from epibind.formats.motifs.stored import write_stored
from epibind.formats.reads import is_alignment, open_reads
from epibind.formats.reads.design import ReplicateFiles, is_design, read_design
from epibind.formats.sizes import read_sizes
from epibind.formats.tables import write_table
from epibind.formats.text import FilePath, existing_file
from epibind.genome.contigs import ContigNames
from epibind.genome.reads import Reads, check_header, collect_reads
from epibind.genome.source import Genome
from epibind.motifs.comparison import Library
from epibind.runtime.errors import InputError, OptionError, require_range
from epibind.runtime.jit import Array
from epibind.runtime.parallel import cluster_map, workers
from epibind.runtime.progress import tracked
from epibind.stats.design import Design


def call_peaks(
    reads: FilePath | Sequence[FilePath],
    *,
    genome: GenomeInput,
    output: FilePath | None = None,
    control: FilePath | Sequence[FilePath] = (),
    blacklist: FilePath | pl.DataFrame | None = None,
    design: str | None = None,
    exo: bool = False,
    min_mapq: int = 10,
    max_duplicates: int | None = None,
    q_value: float = 0.01,
    fdr: float = 0.01,
    sparse_prior: bool = True,
    shared_prior: bool = True,
    motif_prior: bool = True,
    dispersion: float | None = None,
    normalization: str = "tmm",
    library: MotifsInput = "jaspar:vertebrates",
    report: bool = True,
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Calls:
    """`reads` is a sheet, a MultiGPS design file, or one condition's replicates."""
    settings = CallingSettings(
        q_value, fdr, sparse_prior, shared_prior, motif_prior, dispersion, normalization, seed
    )
    require_range("min-mapq", min_mapq, 0, 255)
    require_range("max-duplicates", max_duplicates, 1)
    inputs = {"reads": reads, "control": control or None, "genome": genome, "blacklist": blacklist}
    parameters = asdict(settings) | {
        "design": design,
        "exo": exo,
        "min_mapq": min_mapq,
        "max_duplicates": max_duplicates,
    }
    folder = None if output is None else FolderOutput(output, "call-peaks", inputs, parameters)
    files = _replicate_files(as_paths(reads), as_paths(control))
    matrix = _design_matrix(files, design)
    libraries = {
        (tuple(paths), exo or own.is_exo): [
            open_reads(path, min_mapq, exo or own.is_exo) for path in paths
        ]
        for own in files
        for paths in filter(None, (own.reads, own.controls))
    }
    with workers(threads, scheduler=scheduler):
        sequence = load_genome(genome) if isinstance(genome, Genome) or is_genome(genome) else None
        lengths = sequence.lengths if sequence else read_sizes(str(genome))
        known = Library(load_motifs(library) if sequence and motif_prior else [])
        banned = None if blacklist is None else _blacklist(blacklist, lengths)
        for source in (source for sources in libraries.values() for source in sources):
            check_header(source, lengths)
        load = partial(_load, lengths, banned, min_mapq, max_duplicates)
        loaded = tracked(cluster_map(load, libraries), "Reading the reads", len(libraries))
        by_files = dict(zip(libraries, loaded, strict=True))
        replicates = [
            Replicate(
                own.name,
                own.condition,
                by_files[tuple(own.reads), exo or own.is_exo],
                by_files.get((tuple(own.controls), exo or own.is_exo)),
            )
            for own in files
        ]
        calls = call_events(replicates, lengths, sequence, known, matrix, settings)
    if folder:
        _save(calls, folder, report)
    return calls


def _replicate_files(paths: list[FilePath], controls: list[FilePath]) -> list[ReplicateFiles]:
    if not paths:
        raise OptionError("Give a sheet, or at least one file of reads.")
    if len(paths) == 1 and not is_alignment(paths[0]) and is_design(paths[0]):
        files = read_design(paths[0])
    else:
        names = file_stems(existing_file(path).name.partition(".")[0] for path in paths)
        files = [
            ReplicateFiles(name, "sample", reads=[Path(path)])
            for name, path in zip(names, paths, strict=True)
        ]
    used = [path.resolve() for own in files for path in own.reads]
    if repeated := [path for path in used if used.count(path) > 1]:
        raise InputError(
            "this file is given twice, so it would pose as its own replicate.", repeated[0]
        )
    for own in files:
        own.controls = own.controls or [existing_file(path) for path in controls]
        if {own.name, own.condition} & {"chrom", "position", "any_difference"}:
            raise InputError(
                f"A column of the results is called {own.name!r} too. Rename the sample."
            )
    return files


def _design_matrix(files: list[ReplicateFiles], formula: str | None) -> Array:
    conditions = list(dict.fromkeys(own.condition for own in files))
    covariates = []
    if formula is not None:
        rows = [own.fields | {"sample": own.name, "condition": own.condition} for own in files]
        design = Design.of(
            pl.DataFrame(rows, infer_schema_length=None), f"condition ~ {formula.replace('~', '+')}"
        )
        if len(design.samples) < len(files):
            raise InputError("Every replicate needs a value for each term of the --design.")
        covariates = design.covariates
    return design_matrix(np.array([conditions.index(own.condition) for own in files]), covariates)


def _blacklist(given: FilePath | pl.DataFrame, lengths: Mapping[str, int]) -> pl.DataFrame:
    intervals, names = load_intervals(given), ContigNames(lengths)
    if not names.mapping(contigs := intervals["chrom"].unique(maintain_order=True)):
        raise names.none_shared(contigs, "The blacklist")
    return names.renamed(intervals)


def _load(
    lengths: Mapping[str, int],
    banned: pl.DataFrame | None,
    min_mapq: int,
    cap: int | None,
    library: tuple[tuple[Path, ...], bool],
) -> Reads:
    paths, is_exo = library
    sources = [open_reads(path, min_mapq, is_exo) for path in paths]
    reads = collect_reads(sources, lengths, banned, midpoints=not is_exo)
    if not len(reads):
        raise InputError("the blacklist covers every read.", sources[0].name)
    return without_duplicates(reads, lengths, cap)


def _save(calls: Calls, folder: FolderOutput, report: bool) -> None:
    with folder.writing(calls, report) as scratch:
        write_table(calls.events, scratch / "events.tsv")
        write_table(calls.counts, scratch / "counts.tsv")
        write_table(calls.differential, scratch / "differential.tsv")
        if calls.motifs:
            write_stored(calls.motifs, scratch / "motifs.json")
        for condition, stem in zip(calls.conditions, file_stems(calls.conditions), strict=True):
            write_narrowpeak(calls.peaks(condition), scratch / f"{stem}.narrowPeak")
            if len(calls.conditions) > 1:
                write_table(
                    calls.marked(pl.col("specific_to") == condition),
                    scratch / f"{stem}.specific.bed",
                )
        for kind in ("shared", "shifted") if len(calls.conditions) > 1 else ():
            write_table(calls.marked(pl.col(kind)), scratch / f"{kind}.bed")
