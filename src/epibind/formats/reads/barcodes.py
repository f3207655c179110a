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
    at = next((at for at, field in enumerate(rows[-1]) if re.search("[ACGT]{10}", field)), 0)
    groups = {
        row[at]: [" ".join(field.split()) for field in row[:at] + row[at + 1 :]]
        for row in rows
        if row[at:]
    }
    if chosen := [
        cell
        for cell, labels in groups.items()
        if group is None or group.lower() in map(str.lower, labels)
    ]:
        return pl.Series(chosen)
    names = list(dict.fromkeys(labels[-1] for labels in list(groups.values())[1:] if labels))
    raise InputError(
        f"no cell has the group {group!r}. Its groups are: {', '.join(names[:10]) or 'none'}.", path
    )
