"""Which cells make which group: a list of barcodes, or a table of barcodes and groups."""

import re

import polars as pl

from epibind.formats.delimited import SEPARATORS, split_fields
from epibind.formats.text import FilePath, read_lines
from epibind.runtime.errors import InputError


def read_barcodes(path: FilePath, group: str | None) -> pl.Series:
    """A header or title among them does no harm, as it names no cell."""
    lines = [line for line in read_lines(path) if re.search(r"\w", line)]
    if not lines:
        raise InputError("the file is empty. List one barcode per line.", path)
    separator = next((mark for mark in SEPARATORS if mark in lines[-1].strip()), "\t")
    rows = [fields for line in lines if (fields := split_fields(line, separator))]
    if group is None:
        return pl.Series([row[0] for row in rows])
    if chosen := [row[0] for row in rows if group.lower() in map(str.lower, row[1:2])]:
        return pl.Series(chosen)
    groups = list(dict.fromkeys(row[1] for row in rows[1:] if row[1:]))
    raise InputError(
        f"no cell has the group {group!r} in column 2, which holds: "
        f"{', '.join(groups[:10]) or 'nothing'}.",
        path,
    )
