"""Data frames, Parquet and bigBed as tables, and the one way to open a table of any kind."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, Self, TypeGuard

import polars as pl

from epibind.formats.bigwig import bigbed_batches, is_bigbed
from epibind.formats.delimited import DelimitedFile, RowTest
from epibind.formats.table import SAMPLE_ROWS, Column, Columns, Table
from epibind.formats.tables import parquet_batches
from epibind.formats.text import FilePath, is_parquet
from epibind.runtime.errors import InputError, OptionError

FRAME = "The data frame"
_ROWS_OF_A_MATRIX = 20


class ArrowFrame(Protocol):
    """A data frame of Polars, pandas (and so bioframe) or Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Frame = pl.DataFrame | pl.LazyFrame | ArrowFrame
TableSource = FilePath | Frame


def is_frame(given: object) -> TypeGuard[Frame]:
    """Tell a frame from a path, a list or a series, without importing its library."""
    return isinstance(given, pl.LazyFrame) or hasattr(given, "columns")


def load_frame(frame: Any) -> pl.DataFrame:
    """Convert a frame to Polars. Unless a pandas index only numbers the rows, it comes first."""
    if isinstance(frame, pl.LazyFrame):
        return frame.collect()
    if not hasattr(frame, "reset_index"):
        return pl.DataFrame(frame)
    if frame.index.dtype.kind != "i":
        frame = frame.reset_index(names=[name or "" for name in frame.index.names])
    if frame.columns.has_duplicates:
        raise InputError("two columns have the same name. Rename one.", FRAME)
    # A column of objects may mix types, as contigs 1, 2 and "X" do.
    mixed = {name: "string" for name, kind in frame.dtypes.items() if kind.kind == "O"}
    return pl.from_pandas(frame.astype(mixed))


def open_table(
    source: TableSource, is_row: RowTest, expected: str, *, any_header: bool = False
) -> Table:
    """Open a data frame, Parquet, bigBed or text. Only text needs `is_row` to find its rows."""
    if not isinstance(source, str | os.PathLike):
        if not is_frame(source):
            raise OptionError(f"Give a path or a data frame, not {type(source).__name__}.")
        return FrameTable.open(FRAME, partial(iter, [load_frame(source)]))
    if is_parquet(source):
        return FrameTable.open(source, partial(parquet_batches, source))
    if is_bigbed(source):
        return FrameTable.open(source, partial(bigbed_batches, source))
    return DelimitedFile.open(source, is_row, expected, any_header=any_header)


@dataclass(frozen=True, eq=False)
class FrameTable(Table):
    frames: Callable[[], Iterator[pl.DataFrame]]

    @classmethod
    def open(cls, path: FilePath, frames: Callable[[], Iterator[pl.DataFrame]]) -> Self:
        first = next(frames())
        first = first.head(SAMPLE_ROWS if first.width <= SAMPLE_ROWS else _ROWS_OF_A_MATRIX)
        columns = [_as_text(series).fill_null("").to_list() for series in first]
        sample = [list(row) for row in zip(*columns, strict=True)]
        return cls(path=path, sample=sample, names=first.columns, preamble="", frames=frames)

    def error(self, problem: str, line: int | None = None) -> InputError:
        return InputError(problem, f"{self.path}, row {line}" if line else self.path)

    def _pieces(self, columns: Columns, whole_rows: bool) -> Iterator[tuple[int, pl.DataFrame]]:
        row = 1
        for frame in self.frames():
            yield row, frame
            row += len(frame)

    def _first_piece(self, columns: Columns) -> tuple[int, pl.DataFrame]:
        return 1, next(self.frames())

    def _parse(self, columns: Columns, piece: tuple[int, pl.DataFrame]) -> pl.DataFrame:
        first_row, frame = piece
        given = {name: frame.to_series(column.index) for name, column in columns.items()}
        doubtful = {name: c for name, c in columns.items() if not _is_ready(given[name], c)}
        table = pl.DataFrame(
            {
                name: _as_text(series) if name in doubtful else series.cast(columns[name].kind)
                for name, series in given.items()
            }
        )
        return self._from_text(table.with_row_index("line", first_row), doubtful)


def _is_ready(series: pl.Series, column: Column) -> bool:
    """Tell whether these are numbers that need none of the checks that text gets."""
    if column.kind is str or (column.required and series.has_nulls()):
        return False
    if series.dtype.is_float():
        return column.kind is float and (column.may_be_infinite or series.is_finite().all())
    return series.dtype.is_integer() and series.dtype not in (pl.UInt64, pl.Int128)


def _as_text(series: pl.Series) -> pl.Series:
    if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series([None] * len(series), dtype=pl.String)
    text = series.cast(pl.String)
    # pandas turns a column of integers into floats if one value is missing.
    return text.str.strip_suffix(".0") if series.dtype.is_float() else text
