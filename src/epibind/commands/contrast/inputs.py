"""The two sets of a contrast, from sequences, intervals or genes."""

import re
from collections.abc import Iterable, Sequence
from os import PathLike
from typing import NamedTuple, cast

import numpy as np
import polars as pl

from epibind.analysis.contrast.genes import LEAST_FOLD, Expression, GeneChoice, Genes
from epibind.commands.shared.inputs import RegionsInput, are_sequences, load_regions, path_of
from epibind.commands.shared.known_library import load_genes
from epibind.formats.bigwig import is_bigbed
from epibind.formats.fold_changes import has_fold_changes, read_fold_changes
from epibind.formats.frames import TableSource, is_frame, load_frame
from epibind.formats.genes import read_expression, read_gene_list
from epibind.formats.sequences import holds_sequences, require_short
from epibind.formats.text import FilePath, is_parquet, read_start
from epibind.genome.alphabet import PLAIN, Alphabet
from epibind.genome.placement import left_out, placed_on
from epibind.genome.regions import Regions, whole_peaks
from epibind.genome.source import Genome
from epibind.runtime.errors import AlphabetMismatch, InputError, OptionError
from epibind.runtime.jit import Array

SetInput = RegionsInput | Sequence[str]


class Sets(NamedTuple):
    foreground: Regions
    background: Regions | None
    genes: GeneChoice | None = None


def sequence_sets(
    foreground: SetInput, background: SetInput | None, genome: Genome | None, alphabet: str | None
) -> Sets:
    ours = _sequences(foreground, genome, alphabet, genome.alphabet if genome else PLAIN)
    if background is None:
        return Sets(ours, None)
    theirs = _sequences(background, genome, alphabet, ours.sequences.alphabet)
    if theirs.sequences.alphabet != ours.sequences.alphabet:
        raise AlphabetMismatch("One set is methylated and the other plain. Give both alike.")
    return Sets(ours, theirs)


def _sequences(
    given: SetInput, genome: Genome | None, alphabet: str | None, expected: Alphabet
) -> Regions:
    path = path_of(given)
    if path and _may_be_genes(path):
        raise InputError(
            "it holds no sequences or intervals. Give FASTA or BED or, for a list of genes, "
            "--gtf and --genome.",
            path,
        )
    if isinstance(given, list | tuple) and are_sequences(given) and not all(map(_is_dna, given)):
        raise OptionError("A list of genes needs a gtf and a genome.")
    return load_regions(given, genome, None, alphabet, whole_peaks, expected).usable(path=path)


def _may_be_genes(path: str) -> bool:
    if holds_sequences(path) or is_parquet(path) or is_bigbed(path):
        return False
    return re.search(rb"\d\W+\d", read_start(path)) is None


def _is_dna(text: object) -> bool:
    return not re.search(r"[\dEFIJLOPQZ]", str(text).upper())


def has_changes(given: SetInput, column: str | None) -> bool:
    """Tell whether this is a table of peaks with fold changes."""
    path = path_of(given)
    is_table = not (holds_sequences(path) or _may_be_genes(path)) if path else is_frame(given)
    if column is not None and not is_table:
        raise OptionError("--fold-change needs a table of peaks as the foreground.")
    return is_table and (column is not None or has_fold_changes(cast(TableSource, given)))


def changed_peaks(
    given: SetInput, genome: Genome, column: str | None, pair: str | None
) -> tuple[Regions, Array]:
    """Load the usable peaks that have a fold change, and those changes."""
    table, path = read_fold_changes(cast(TableSource, given), column, pair), path_of(given)
    left_out(table["change"].null_count(), len(table), "peaks", "have no fold change", path)
    if not len(table := table.drop_nulls("change")):
        raise InputError("no peak has a fold change.", path)
    require_short(0, int((table["end"] - table["start"]).sum()), path)
    windows = whole_peaks(placed_on(genome, table, path, "peaks")).with_columns(table["change"])
    peaks = Regions.from_windows(windows, genome).usable(path=path)
    for reason in (reason for reason in peaks.skipped if "contig" not in reason):
        left_out(peaks.skipped[reason], len(table), "peaks", f"are {reason}", path)
    return peaks, peaks.table["change"].to_numpy()


def promoter_sets(
    foreground: SetInput,
    background: SetInput | None,
    genome: Genome,
    gtf: FilePath,
    *,
    tissue: str | None,
    max_genes: int,
    reach: tuple[int, int],
) -> Sets:
    """Cut the promoters. By default the background is every other gene that is known."""
    table = load_genes(gtf, genome)
    # A gene's copy on an alternative haplotype has the longer contig name.
    genes = Genes(table.sort(pl.col("chrom").str.len_bytes(), "chrom", "tss", "name"))
    others = np.arange(len(table))
    if tissue is None:
        rule, (rows, unknown) = "listed", genes.find(_names(foreground, genes))
    else:
        expression = _expression(foreground, genes)
        others, unknown = genes.find(expression.genes)
        rows, _ = genes.find(expression.selective(tissue, max_genes, genes))
        rule = f"highest in {tissue}, at {LEAST_FOLD} times the other tissues' mean or more"
    if background is not None:
        others, more = genes.find(_names(background, genes))
        unknown += more
    if not len(rows):
        raise InputError("None of the foreground's genes is in the annotation.")
    if not len(others := np.setdiff1d(others, rows)):
        raise InputError("No gene is left for the background. List only the genes of interest.")
    ours, theirs = (
        Regions.from_windows(genes.promoters(part, *reach), genome).usable(path=path_of(gtf))
        for part in (rows, others)
    )
    return Sets(ours, theirs, GeneChoice(rule, genes.table["name"].gather(rows).to_list(), unknown))


def _names(given: SetInput, genes: Genes) -> list[str]:
    if isinstance(given, str | PathLike):
        return read_gene_list(given, genes)
    if is_frame(given) or isinstance(given, Regions):
        raise OptionError("With a gtf, give genes: a file of names, or a list.")
    return list(cast(Iterable[str], given))


def _expression(given: SetInput, genes: Genes) -> Expression:
    if isinstance(given, str | PathLike):
        table = read_expression(given, genes)
    elif is_frame(given):
        table = load_frame(given)
    else:
        raise OptionError("With a tissue, give an expression table: a file, or a data frame.")
    levels = table[:, 1:].select(pl.selectors.numeric()).cast(pl.Float64)
    return Expression(
        table.to_series().cast(pl.String).to_list(), levels.columns, levels.to_numpy()
    )
