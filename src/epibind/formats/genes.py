"""Lists of genes and tables of their expression. The annotation shows which column names them."""

import re
from collections.abc import Container, Iterable
from itertools import zip_longest

import polars as pl

from epibind.formats.delimited import (
    MISSING,
    SEPARATORS,
    Column,
    DelimitedFile,
    is_number,
    split_fields,
)
from epibind.formats.text import FilePath, read_lines, say_layout
from epibind.genome.contigs import first_few
from epibind.runtime.errors import InputError
from epibind.runtime.progress import remark

_HEADING = re.compile(r"(?i)\s|=|`|gene|symbol|name|^(ids?|x|v1)$|_id$|ensembl|transcript")
_NOT_A_TISSUE = re.compile(
    r"(?i)^$|^(gene|transcript|entrez)|(^|[\W_])(id|length|start|end|chr|chrom|chromosome)$"
)


def read_gene_list(path: FilePath, known: Container[str]) -> list[str]:
    """Names in one column of a table, or run together with commas or spaces."""
    lines = [line for line in read_lines(path) if re.search(r"\w", line) and line[0] != "#"]
    tables = [[split_fields(line, separator) for line in lines] for separator in SEPARATORS]
    columns = [list(column) for rows in tables for column in zip_longest(*rows, fillvalue="")]
    names = max(columns, key=lambda column: _count(column, known), default=[])
    rows = [re.findall(r"[^\s,;|\"'\[\]]+", line) for line in lines]
    words = [word for row in rows if _count(row, known) for word in row]
    if 2 * _count(words, known) > len(words) and _count(words, known) > _count(names, known):
        names = words
    if not _count(names, known):
        raise _none_known(names, path)
    say_layout(path, "a list of genes")
    first = next(at for at, name in enumerate(names) if name in known)
    names = [name for name in names[:first] if not _HEADING.search(name)] + names[first:]
    return [name for name in names if name.lower() not in MISSING]


def _count(names: Iterable[str], known: Container[str]) -> int:
    return sum(name in known for name in names)


def _none_known(names: list[str], path: FilePath) -> InputError:
    if not names:
        return InputError("the file names no gene. Give one on each line or row.", path)
    return InputError(
        f"none of its names ({', '.join(name[:30] for name in names[:3])}, ...) is a gene of the "
        "annotation. Give gene symbols or ids of the same species.",
        path,
    )


def read_expression(path: FilePath, known: Container[str]) -> pl.DataFrame:
    """The genes' names, then a column of levels for each tissue."""
    expected = "a table with a row per gene and a column per tissue"
    file = DelimitedFile.open(path, _is_row, expected, any_header=True)
    names = file.names
    numeric = [at for at in range(len(names)) if _holds_levels(file, at)]
    tissues = [at for at in numeric if not _NOT_A_TISSUE.search(names[at])]
    if not tissues or len(numeric) == len(names):
        raise InputError(f"expected {expected}, under a header that names the tissues.", path)
    texts = {f"text {at}": Column(at) for at in range(len(names)) if at not in numeric}
    levels: dict[str, Column] = {}
    for at in tissues:  # a repeated name is a replicate
        name = f"{names[at]}_{at}" if names[at] in (*levels, "line") else names[at]
        levels[name] = Column(at, float, required=False)
    table = pl.concat(file.batches(texts | levels, whole_rows=True))
    genes = max(texts, key=lambda column: _count(table[column].drop_nulls(), known))
    table = table.drop_nulls(genes)
    if not _count(table[genes], known):
        raise _none_known(table[genes].head(3).to_list(), path)
    say_layout(path, f"an expression table with {len(levels):,} columns of levels")
    if others := [
        names[at] for at in range(len(names)) if f"text {at}" != genes and at not in tissues
    ]:
        remark(f"{path}: {len(others):,} columns are not read as tissues ({first_few(others)}).")
    if (long := f"text {file.find('tissue')}") in texts:
        level = list(levels)[-1]
        return table.pivot(long, index=genes, values=level, aggregate_function="mean")
    return table.select(genes, *levels)


def _is_row(fields: list[str]) -> bool:
    numbers = [is_number(field) for field in fields]
    return any(numbers[1:]) and not all(numbers) and (numbers[-1] or sum(numbers) > 1)


def _holds_levels(file: DelimitedFile, at: int) -> bool:
    values = file.values(at)
    return 2 * sum(map(is_number, values)) > len(values)
