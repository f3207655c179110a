"""Tables of peaks with a log2 fold change: ours, DiffBind's, DESeq2's or edgeR's."""

import polars as pl

from epibind.formats.frames import TableSource, open_table
from epibind.formats.intervals import read_intervals
from epibind.formats.numbers import is_number
from epibind.formats.table import Column, Table
from epibind.runtime.errors import InputError, OptionError
from epibind.runtime.progress import remark

_NAMES = ("log2_fold", "log2FoldChange", "log2FC", "logFC")
_DIFFBIND = ("Fold", "Conc")
"""DiffBind's `Fold` is a log2 change. Without `Conc` beside it, it may be a plain enrichment."""


def has_fold_changes(source: TableSource) -> bool:
    return _usual_column(_opened(source)) is not None


def read_fold_changes(source: TableSource, column: str | None, pair: str | None) -> pl.DataFrame:
    """Read the intervals, with their `change`, which is null where the table has none.

    A table of `call-peaks` may compare several pairs of conditions, of which `pair` names one.
    """
    table = _opened(source)
    if (index := table.find(column) if column else _usual_column(table)) is None:
        names = ", ".join(filter(None, table.names)) or "none, as it has no header"
        raise InputError(f"no column is called {column!r}. Its columns are: {names}.", table.path)
    columns = {"change": Column(index, float, required=False, may_be_infinite=True)}
    columns |= {name: Column(at) for name in "ab" if (at := table.find(name)) is not None}
    values, intervals = table.read(columns), read_intervals(source)
    if len(values) != len(intervals):
        raise InputError("every row must be a peak. Remove any row of totals.", table.path)
    remark(f"{table.path}: the column {table.names[index]} is taken as the log2 fold change.")
    intervals = intervals.with_columns(values["change"])
    if not {"a", "b"} <= set(columns):
        if pair is not None:
            raise OptionError("--pair is for the differential.tsv of call-peaks. Leave it out.")
        return intervals
    pairs = values["a"] + "," + values["b"]
    choices = pairs.unique(maintain_order=True).to_list()
    if pair not in choices and (pair is not None or len(choices) > 1):
        raise OptionError(f"Choose the conditions with --pair, from: {'; '.join(choices)}.")
    remark(f"Fold changes are of {(pair or choices[0]).replace(',', ' over ', 1)}.")
    return intervals.filter(pairs == (pair or choices[0]))


def _opened(source: TableSource) -> Table:
    return open_table(source, _is_row, "a table of peaks", any_header=True)


def _is_row(fields: list[str]) -> bool:
    return any(map(is_number, fields[1:])) or any(":" in field for field in fields[:1])


def _usual_column(table: Table) -> int | None:
    is_diffbind = None not in map(table.find, _DIFFBIND)
    return table.find(_DIFFBIND[0]) if is_diffbind else table.find(*_NAMES)
