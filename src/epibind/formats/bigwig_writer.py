"""Writing a bigWig as its steps arrive, with the zoom summaries that browsers draw from."""

import struct
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from isal import isal_zlib

from epibind.formats.bbi import BIGWIG_MAGIC, BLOCK, HEADER, write_contigs, write_index
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map

Steps = tuple[str, Array, Array, Array]
"""A contig, and sorted starts, ends and values on it."""

SECTION, BED_GRAPH = "IIIIIBBH", 1
STEP = np.dtype([("start", "<u4"), ("end", "<u4"), ("value", "<f4")])
_PLACE = [(name, "<u4") for name in ("contig", "start", "end", "bases")]
_SUMMARY = np.dtype([*_PLACE, *((name, "<f4") for name in ("least", "most", "sum", "squares"))])
_ZOOM_HEADER, _TOTALS = struct.Struct("<IIQQ"), struct.Struct("<Qdddd")
_SECTION_HEADER = struct.Struct("<" + SECTION)
_ROWS_IN_A_BLOCK, _MOST_ZOOMS, _ZOOM_FACTOR = 1024, 10, 4
"""As UCSC's programs have them."""
_STEPS_IN_A_SUMMARY = 16
"""At the finest zoom, which keeps all summaries at a fraction of the data's size."""
_STEPS_IN_A_BATCH = 500_000


class _Summaries(NamedTuple):
    """The columns of `_SUMMARY`, which are far quicker to reduce than its records."""

    contig: Array
    start: Array
    end: Array
    bases: Array
    least: Array
    most: Array
    sum: Array
    squares: Array


class _PackedBlocks(NamedTuple):
    """Compressed blocks, end to end."""

    content: bytes
    entries: Array
    """The index's, with offsets into `content`."""
    rows: int


def write_bigwig(steps: Iterable[Steps], lengths: Mapping[str, int], path: Path) -> None:
    """Write steps, of which those on one contig come together."""
    numbers: dict[str, int] = {}
    totals_at = struct.calcsize("<" + HEADER) + _MOST_ZOOMS * _ZOOM_HEADER.size
    data_at = totals_at + _TOTALS.size
    batches = _batches(steps, numbers, next(iter(lengths)))
    first = next(batches)
    sizes = _zoom_sizes(first[1], max(lengths.values()))
    encoded = ordered_map(partial(_encoded, sizes), chain([first], batches))
    with path.open("wb") as file:
        file.write(bytes(data_at + 8))
        index, zooms, totals = zip(
            *((_write_blocks(file, sections), *rest) for sections, *rest in encoded), strict=True
        )
        index_at, sections = file.tell(), np.concatenate(index)
        write_index(file, sections)
        zoom_headers = b""
        for size, parts in zip(sizes, zip(*zooms, strict=True), strict=True):
            zoom_at = file.tell()
            file.write(struct.pack("<I", sum(part.rows for part in parts)))
            placed = np.concatenate([_write_blocks(file, part) for part in parts])
            zoom_headers += _ZOOM_HEADER.pack(size, 0, zoom_at, file.tell())
            write_index(file, placed)
        contigs_at = file.tell()
        write_contigs(file, numbers, lengths)
        file.write(struct.pack("<I", BIGWIG_MAGIC))
        file.seek(0)
        offsets = contigs_at, data_at, index_at, 0, 0, 0, totals_at
        largest = _ROWS_IN_A_BLOCK * _SUMMARY.itemsize
        file.write(struct.pack("<" + HEADER, BIGWIG_MAGIC, 4, len(sizes), *offsets, largest, 0))
        file.write(zoom_headers)
        file.seek(totals_at)
        bases, least, most, sums, squares = zip(*totals, strict=True)
        file.write(_TOTALS.pack(sum(bases), min(least), max(most), sum(sums), sum(squares)))
        file.write(struct.pack("<Q", len(sections)))


def _batches(
    steps: Iterable[Steps], numbers: dict[str, int], any_contig: str
) -> Iterator[tuple[Array, ...]]:
    """Yield contigs, starts, ends and values, many contigs' at once. Number those as they come."""
    held, count = [], 0
    for chrom, starts, ends, values in steps:
        if len(starts):
            held.append((numbers.setdefault(chrom, len(numbers)), starts, ends, values))
            if (count := count + len(starts)) >= _STEPS_IN_A_BATCH:
                yield _joined(held)
                held, count = [], 0
    if held:
        yield _joined(held)
    elif not numbers:  # the format cannot be empty
        numbers[any_contig] = 0
        yield _joined([(0, np.zeros(1), np.ones(1), np.zeros(1))])


def _joined(held: list[tuple[int, Array, Array, Array]]) -> tuple[Array, ...]:
    numbers, starts, ends, values = zip(*held, strict=True)
    return (
        np.array(numbers, np.uint32).repeat([*map(len, starts)]),
        *(np.concatenate(each, dtype=np.uint32, casting="unsafe") for each in (starts, ends)),
        np.concatenate(values, dtype=np.float32),
    )


def _encoded(
    zoom_sizes: list[int], batch: tuple[Array, ...]
) -> tuple[_PackedBlocks, list[_PackedBlocks], tuple[int, float, float, float, float]]:
    """Return a batch's sections, its summaries at each zoom, and its part of the totals."""
    contigs, starts, ends, values = batch
    bases = ends - starts
    sums = bases.astype(np.float32) * values
    rows = _Summaries(contigs, starts, ends, bases, values, values, sums, sums * values)
    totals = (
        bases.sum(dtype=int),
        values.min(),
        values.max(),
        sums.sum(dtype=float),
        rows.squares.sum(dtype=float),
    )
    sections, zooms = _sections(rows), []
    for size in zoom_sizes:
        rows = _summarised(rows, size)
        firsts = np.arange(0, len(rows.start), _ROWS_IN_A_BLOCK)
        records = np.rec.fromarrays(rows, _SUMMARY)
        zooms.append(_packed(_index_of(rows, firsts), firsts, records, [b""] * len(firsts)))
    return sections, zooms, totals


def _sections(rows: _Summaries) -> _PackedBlocks:
    changes = np.flatnonzero(rows.contig[1:] != rows.contig[:-1]) + 1
    firsts = np.union1d(changes, np.arange(0, len(rows.start), _ROWS_IN_A_BLOCK))
    index, counts = _index_of(rows, firsts), np.diff(firsts, append=len(rows.start))
    places = zip(index[["first_contig", "start", "end"]].tolist(), counts.tolist(), strict=True)
    headers = [_SECTION_HEADER.pack(*place, 0, 0, BED_GRAPH, 0, count) for place, count in places]
    steps = np.rec.fromarrays([rows.start, rows.end, rows.least], STEP)
    return _packed(index, firsts, steps, headers)


def _index_of(rows: _Summaries, firsts: Array) -> Array:
    """List the extents of the blocks that begin at these rows."""
    lasts, index = np.append(firsts[1:], len(rows.start)) - 1, np.zeros(len(firsts), BLOCK)
    index["first_contig"], index["start"] = rows.contig[firsts], rows.start[firsts]
    index["last_contig"], index["end"] = rows.contig[lasts], rows.end[lasts]
    return index


def _packed(index: Array, firsts: Array, records: Array, headers: list[bytes]) -> _PackedBlocks:
    content, limits = records.data.cast("B"), (firsts * records.itemsize).tolist()
    blocks = [
        isal_zlib.compress(header + content[first:last])
        for header, first, last in zip(headers, limits, [*limits[1:], None], strict=True)
    ]
    index["size"] = [*map(len, blocks)]
    index["offset"] = index["size"].cumsum() - index["size"]
    return _PackedBlocks(b"".join(blocks), index, len(records))


def _write_blocks(file: IO[bytes], packed: _PackedBlocks) -> Array:
    """Write the blocks, and return their index."""
    packed.entries["offset"] += file.tell()
    file.write(packed.content)
    return packed.entries


def _zoom_sizes(starts: Array, longest: int) -> list[int]:
    spacing = int(np.median(np.abs(np.diff(starts.astype(int), prepend=0))))
    finest = _STEPS_IN_A_SUMMARY * max(spacing, 1)
    sizes = [finest * _ZOOM_FACTOR**level for level in range(_MOST_ZOOMS)]
    return [size for size in sizes if size <= longest]


def _summarised(rows: _Summaries, size: int) -> _Summaries:
    """Merge the rows that start in one bin of this size."""
    bins = rows.start // size
    is_new = (bins[1:] != bins[:-1]) | (rows.contig[1:] != rows.contig[:-1])
    firsts = np.append(0, np.flatnonzero(is_new) + 1)
    return _Summaries(
        contig=rows.contig[firsts],
        start=rows.start[firsts],
        end=rows.end[np.append(firsts[1:], len(bins)) - 1],
        bases=np.add.reduceat(rows.bases, firsts, dtype=np.uint32),
        least=np.minimum.reduceat(rows.least, firsts),
        most=np.maximum.reduceat(rows.most, firsts),
        sum=np.add.reduceat(rows.sum, firsts),
        squares=np.add.reduceat(rows.squares, firsts),
    )
