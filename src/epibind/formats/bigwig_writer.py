"""Writing a bigWig as its steps arrive, with the zoom summaries that browsers draw from."""

import struct
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import IO

import numpy as np
from isal import isal_zlib

from epibind.formats.bbi import BIGWIG_MAGIC, BLOCK, HEADER, write_contigs, write_index
from epibind.runtime.jit import Array

Steps = tuple[str, Array, Array, Array]
"""A contig, and sorted starts, ends and values on it."""

SECTION, BED_GRAPH = "IIIIIBBH", 1
STEP = np.dtype([("start", "<u4"), ("end", "<u4"), ("value", "<f4")])
_PLACE = [(name, "<u4") for name in ("contig", "start", "end", "bases")]
_SUMMARY = np.dtype([*_PLACE, *((name, "<f4") for name in ("least", "most", "sum", "squares"))])
_ZOOM_HEADER, _TOTALS = struct.Struct("<IIQQ"), struct.Struct("<Qdddd")
_ROWS_IN_A_BLOCK, _MOST_ZOOMS, _ZOOM_FACTOR = 1024, 10, 4
"""As UCSC's programs have them."""
_STEPS_IN_A_SUMMARY = 16
"""At the finest zoom, which keeps all summaries at a fraction of the data's size."""
_STEPS_IN_A_BATCH = 500_000
_Block = tuple[tuple[int, int, int, int], bytes]


def write_bigwig(steps: Iterable[Steps], lengths: Mapping[str, int], path: Path) -> None:
    """The steps of one contig come together."""
    numbers: dict[str, int] = {}
    zooms: dict[int, list[_Block]] = {}
    zoom_rows, totals = np.zeros(_MOST_ZOOMS, int), []
    totals_at = struct.calcsize("<" + HEADER) + _MOST_ZOOMS * _ZOOM_HEADER.size
    data_at = totals_at + _TOTALS.size
    with path.open("wb") as file:
        file.write(bytes(data_at + 8))
        index = []
        for rows in _batches(steps, numbers, next(iter(lengths))):
            index.append(_write_blocks(file, _sections(rows)))
            totals.append(
                (
                    rows["bases"].sum(dtype=int),
                    rows["least"].min(),
                    rows["most"].max(),
                    rows["sum"].sum(dtype=float),
                    rows["squares"].sum(dtype=float),
                )
            )
            zooms = zooms or {size: [] for size in _zoom_sizes(rows, max(lengths.values()))}
            for level, (size, blocks) in enumerate(zooms.items()):
                rows = _summarised(rows, size)
                zoom_rows[level] += len(rows)
                parts = np.split(rows, range(_ROWS_IN_A_BLOCK, len(rows), _ROWS_IN_A_BLOCK))
                blocks += [(_extent(part), isal_zlib.compress(part.tobytes())) for part in parts]
        index_at, sections = file.tell(), np.concatenate(index)
        write_index(file, sections)
        zoom_headers = b""
        for (size, blocks), count in zip(zooms.items(), zoom_rows, strict=False):
            zoom_at = file.tell()
            file.write(struct.pack("<I", count))
            placed = _write_blocks(file, blocks)
            zoom_headers += _ZOOM_HEADER.pack(size, 0, zoom_at, file.tell())
            write_index(file, placed)
        contigs_at = file.tell()
        write_contigs(file, numbers, lengths)
        file.write(struct.pack("<I", BIGWIG_MAGIC))
        file.seek(0)
        offsets = contigs_at, data_at, index_at, 0, 0, 0, totals_at
        largest = _ROWS_IN_A_BLOCK * _SUMMARY.itemsize
        file.write(struct.pack("<" + HEADER, BIGWIG_MAGIC, 4, len(zooms), *offsets, largest, 0))
        file.write(zoom_headers)
        file.seek(totals_at)
        bases, least, most, sums, squares = zip(*totals, strict=True)
        file.write(_TOTALS.pack(sum(bases), min(least), max(most), sum(sums), sum(squares)))
        file.write(struct.pack("<Q", len(sections)))


def _batches(steps: Iterable[Steps], numbers: dict[str, int], any_contig: str) -> Iterator[Array]:
    """Yield many contigs' steps at once, each as a summary of itself. Numbers contigs as they come."""
    held, count = [], 0
    for chrom, starts, ends, values in steps:
        if len(starts):
            held.append(
                (
                    np.full(len(starts), numbers.setdefault(chrom, len(numbers))),
                    starts,
                    ends,
                    values,
                )
            )
            if (count := count + len(starts)) >= _STEPS_IN_A_BATCH:
                yield _as_summaries(*map(np.concatenate, zip(*held, strict=True)))
                held, count = [], 0
    if held:
        yield _as_summaries(*map(np.concatenate, zip(*held, strict=True)))
    elif not numbers:  # the format cannot be empty
        numbers[any_contig] = 0
        yield _as_summaries(*np.array([[0], [0], [1], [0]]))


def _as_summaries(contigs: Array, starts: Array, ends: Array, values: Array) -> Array:
    bases, values = ends - starts, values.astype(np.float32)
    columns = contigs, starts, ends, bases, values, values, bases * values, bases * values * values
    return np.rec.fromarrays(columns, _SUMMARY).view(np.ndarray)


def _sections(rows: Array) -> Iterator[_Block]:
    steps = np.rec.fromarrays([rows["start"], rows["end"], rows["least"]], STEP).view(np.ndarray)
    bounds = np.union1d(
        np.flatnonzero(np.diff(rows["contig"])) + 1,
        [*range(0, len(rows), _ROWS_IN_A_BLOCK), len(rows)],
    )
    for first, last in pairwise(bounds.tolist()):
        contig, start, _, end = extent = _extent(rows[first:last])
        header = struct.pack("<" + SECTION, contig, start, end, 0, 0, BED_GRAPH, 0, last - first)
        yield extent, isal_zlib.compress(header + steps[first:last].tobytes())


def _write_blocks(file: IO[bytes], blocks: Iterable[_Block]) -> Array:
    return np.array([(*extent, file.tell(), file.write(data)) for extent, data in blocks], BLOCK)


def _extent(rows: Array) -> tuple[int, int, int, int]:
    return rows["contig"][0], rows["start"][0], rows["contig"][-1], rows["end"][-1]


def _zoom_sizes(rows: Array, longest: int) -> list[int]:
    finest = _STEPS_IN_A_SUMMARY * max(
        int(np.median(np.abs(np.diff(rows["start"].astype(int), prepend=0)))), 1
    )
    sizes = [finest * _ZOOM_FACTOR**level for level in range(_MOST_ZOOMS)]
    return [size for size in sizes if size <= longest]


def _summarised(rows: Array, size: int) -> Array:
    """Merge the rows that start in one bin of this size."""
    bins = rows["contig"].astype(np.int64) << 32 | rows["start"] // size
    firsts = np.flatnonzero(np.diff(bins, prepend=-1))
    merged = rows[firsts]
    for name, combine in (("end", np.maximum), ("least", np.minimum), ("most", np.maximum)):
        merged[name] = combine.reduceat(rows[name], firsts)
    for name in ("bases", "sum", "squares"):
        merged[name] = np.add.reduceat(rows[name], firsts)
    return merged
