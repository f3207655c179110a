import csv
import re

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from epibind.formats.tables import write_table

CELLS = st.none() | st.text("=@+-1e.A \t\n\r", max_size=3)


def as_spreadsheet_text(cell):
    cell = re.sub(r"\s", " ", cell or "")
    is_signed_text = cell[:1] in ("+", "-") and cell[1:].strip("1e.+-")
    return f"'{cell}" if cell[:1] in ("=", "@") or is_signed_text else cell


@given(st.lists(CELLS, max_size=3))
def test_one_unsafe_cell_among_safe_ones_stays_text(tmp_path_factory, cells):
    path, cells = tmp_path_factory.getbasetemp() / "cells.tsv", ["chr1", "+", *cells]
    write_table(pl.DataFrame({"^name.*$": cells, "number": range(len(cells))}), path)
    _, *rows = csv.reader(path.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    assert [row[0] for row in rows] == [as_spreadsheet_text(cell) for cell in cells]
