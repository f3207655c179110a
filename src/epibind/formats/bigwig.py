"""bigWig tracks and bigBed. A gap is missing, not zero, and zoom summaries are never used."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from epibind.formats.bbi import BIGBED_MAGIC, BIGWIG_MAGIC, Container, reading
from epibind.formats.bigwig_writer import BED_GRAPH, SECTION, STEP, Steps, write_bigwig
from epibind.formats.text import FilePath, read_start
from epibind.genome.intervals import by_contig
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.stats.ranges import expand_ranges

__all__ = [
    "BigWig",
    "BigWigSignal",
    "Steps",
    "bigbed_batches",
    "is_bigbed",
    "is_bigwig",
    "write_bigwig",
]

_VARIABLE_STEP = 2
_BLOCKS_IN_A_BATCH = 500
"""Of about a thousand rows each."""


def is_bigwig(path: FilePath) -> bool:
    return _has_magic(path, BIGWIG_MAGIC)


def is_bigbed(path: FilePath) -> bool:
    return _has_magic(path, BIGBED_MAGIC)


def bigbed_batches(path: FilePath) -> Iterator[pl.DataFrame]:
    """Yield the rows as BED has them, in columns without names of their own."""
    file = Container.open(Path(path))
    names = {number: name for name, number in file.numbers.items()}
    if not len(file.blocks):
        raise InputError("the bigBed has no rows.", path)
    for blocks in _batches(file.blocks):
        rows = []
        with reading(file.path):
            for content in file.contents(blocks):
                at = 0
                while at < len(content):
                    number, start, end = struct.unpack_from(f"{file.byte_order}III", content, at)
                    rest = content[at + 12 : content.index(b"\0", at + 12)]
                    rows.append(
                        (names[number], start, end, *(rest.decode().split("\t") if rest else ()))
                    )
                    at += 13 + len(rest)
        yield pl.DataFrame(rows, orient="row")


@dataclass(frozen=True, eq=False)
class BigWig:
    path: Path
    lengths: dict[str, int]

    @classmethod
    def open(cls, path: FilePath) -> Self:
        return cls(Path(path), Container.open(Path(path)).lengths)

    def intervals(self, chrom: str) -> Iterator[pl.DataFrame]:
        """Yield batches of chrom, start, end and value."""
        file = Container.open(self.path)
        for blocks in _batches(_blocks_on(file, chrom)):
            starts, ends, values = _steps(file, blocks)
            table = pl.DataFrame({"start": starts, "end": ends, "value": values})
            yield table.select(pl.lit(chrom).alias("chrom"), pl.all())

    def values(self, chrom: str, start: int, end: int) -> Array:
        """Return one for each base; NaN in gaps and beyond the contig."""
        window = pl.DataFrame({"chrom": [chrom], "start": [start], "end": [end]})
        return _values_along(Container.open(self.path), window, np.nan)[:-1]


@dataclass(frozen=True, eq=False)
class BigWigSignal:
    path: Path
    contigs: dict[str, str]
    """The file's name for each of the genome's."""

    def along(self, windows: pl.DataFrame) -> Array:
        named = windows.with_columns(
            pl.col("chrom").cast(str).replace_strict(self.contigs, default="")
        )
        values = _values_along(Container.open(self.path), named, 0.0)
        return np.nan_to_num(values, copy=False, posinf=0, neginf=0)


def _values_along(file: Container, windows: pl.DataFrame, gap: float) -> Array:
    """Lay the windows' values end to end, with one `gap` after each."""
    lows, highs = (windows[name].to_numpy().astype(np.int64) for name in ("start", "end"))
    origins = np.append(0, np.cumsum(highs - lows + 1))
    laid = []
    for chrom, rows in by_contig(windows):
        blocks, low, high = _blocks_on(file, chrom), lows[rows], highs[rows]
        needed = np.unique(_overlaps(blocks["start"], blocks["end"], low, high)[1])
        if len(needed):
            starts, ends, values = _steps(file, blocks[needed])
            window, step = _overlaps(starts, ends, low, high)
            shift = (origins[rows] - low)[window]
            edges = np.maximum(starts[step], low[window]), np.minimum(ends[step], high[window])
            laid.append((edges[0] + shift, edges[1] + shift, values[step]))
    if not laid:
        return np.full(origins[-1], gap)
    starts, ends, values = map(np.concatenate, zip(*laid, strict=True))
    order = np.argsort(starts, kind="stable")
    runs = np.full(2 * len(order) + 1, gap)
    runs[1::2] = values[order]
    bounds = np.maximum.accumulate(np.column_stack([starts[order], ends[order]]).ravel())
    return np.repeat(runs, np.diff(bounds, prepend=0, append=origins[-1]))


def _overlaps(starts: Array, ends: Array, lows: Array, highs: Array) -> tuple[Array, Array]:
    """Return every pair of a window and one of the sorted, disjoint intervals that it meets."""
    first = np.searchsorted(ends, lows, side="right")
    steps, windows = expand_ranges(first, np.maximum(np.searchsorted(starts, highs), first))
    return windows, steps


def _blocks_on(file: Container, chrom: str) -> Array:
    if (number := file.numbers.get(chrom)) is None:
        return file.blocks[:0]
    return file.blocks[slice(*np.searchsorted(file.contig_of_block, [number, number + 1]))]


def _steps(file: Container, blocks: Array) -> tuple[Array, Array, Array]:
    """Decode sections of any of the three kinds into starts, ends and values."""
    order, parts = file.byte_order, []
    header = struct.Struct(order + SECTION)
    with reading(file.path):
        for content in file.contents(blocks):
            _, first, _, stride, span, kind, _, count = header.unpack_from(content)
            if kind == BED_GRAPH:
                rows = np.frombuffer(content, STEP.newbyteorder(order), count, header.size)
                parts.append((rows["start"], rows["end"], rows["value"]))
            elif kind == _VARIABLE_STEP:
                rows = np.frombuffer(content, f"{order}u4, {order}f4", count, header.size)
                parts.append((rows["f0"], rows["f0"] + span, rows["f1"]))
            else:
                starts = first + stride * np.arange(count)
                values = np.frombuffer(content, f"{order}f4", count, header.size)
                parts.append((starts, starts + span, values))
    starts, ends, values = map(np.concatenate, zip(*parts, strict=True))
    return starts.astype(np.int64), ends.astype(np.int64), values.astype(np.float64)


def _batches(blocks: Array) -> Iterator[Array]:
    return (
        blocks[at : at + _BLOCKS_IN_A_BATCH] for at in range(0, len(blocks), _BLOCKS_IN_A_BATCH)
    )


def _has_magic(path: FilePath, magic: int) -> bool:
    return read_start(path, 4) in (magic.to_bytes(4, "little"), magic.to_bytes(4, "big"))
