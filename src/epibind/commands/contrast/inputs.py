"""The two sets of a contrast, from sequences, intervals or genes."""

import re
from collections.abc import Iterable, Sequence
from os import PathLike
from typing import NamedTuple

import numpy as np
import polars as pl

from epibind.analysis.contrast.genes import LEAST_FOLD, Expression, GeneChoice, Genes
from epibind.commands.shared.inputs import RegionsInput, declared, load_regions, path_of
from epibind.formats.fasta import is_fasta
from epibind.formats.genes import read_expression, read_gene_list
from epibind.formats.gtf import read_genes
from epibind.formats.sequence_lines import is_sequence_lines, read_sequence_lines
from epibind.formats.text import FilePath, is_parquet, read_start
from epibind.genome.alphabet import PLAIN, Alphabet
from epibind.genome.regions import Regions, placed_on, whole_peaks
from epibind.genome.source import Genome
from epibind.runtime.errors import AlphabetMismatch, InputError, OptionError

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
    if not isinstance(given, str | PathLike | pl.DataFrame | Regions):
        raise OptionError("A list of genes needs a gtf and a genome.")
    if (path := path_of(given)) and is_sequence_lines(path):
        return read_sequence_lines(path, declared(alphabet) or expected).usable(path=path)
    if path and not (
        is_fasta(path) or is_parquet(path) or re.search(rb"\d\W+\d", read_start(path))
    ):
        raise InputError(
            "it holds no sequences or intervals. Give FASTA or BED or, for a list of genes, "
            "--gtf and --genome.",
            path,
        )
    return load_regions(given, genome, None, alphabet, whole_peaks, expected).usable(path=path)


def promoter_sets(
    foreground: SetInput,
    background: SetInput | None,
    genome: Genome,
    gtf: FilePath,
    tissue: str | None,
    max_genes: int,
    reach: tuple[int, int],
) -> Sets:
    """By default the background is every other gene, of the annotation or the expression table."""
    table = read_genes(gtf).with_columns(start="tss")
    # A gene's copy on an alternative haplotype has the longer contig name.
    table = placed_on(genome, table, path_of(gtf))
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
    if isinstance(given, pl.DataFrame | Regions):
        raise OptionError("With a gtf, give genes: a file of names, or a list.")
    return list(given)


def _expression(given: SetInput, genes: Genes) -> Expression:
    table = read_expression(given, genes) if isinstance(given, str | PathLike) else given
    if not isinstance(table, pl.DataFrame):
        raise OptionError("With a tissue, give an expression table: a file, or a data frame.")
    levels = table[:, 1:].select(pl.selectors.numeric()).cast(pl.Float64)
    return Expression(
        table.to_series().cast(pl.String).to_list(), levels.columns, levels.to_numpy()
    )


def parse_widths(given: int | str | Iterable[int]) -> tuple[int, ...]:
    widths = set(given) if isinstance(given, Iterable) and not isinstance(given, str) else set()
    for part in [] if widths else str(given).split(","):
        if not (ends := re.fullmatch(r"\s*(\d\d?)\s*(?:(?:-|:|\.\.)\s*(\d\d?))?\s*", part)):
            raise OptionError(f"width must be like 10, 8-12 or 8,10,12, not {given!r}.")
        low, high = sorted(map(int, (ends[1], ends[2] or ends[1])))
        widths.update(range(low, high + 1))
    return tuple(sorted(widths))
