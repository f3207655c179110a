"""The container that bigWig and bigBed share (Kent et al. 2010): contigs, and indexed blocks."""

import struct
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np
from isal import isal_zlib

from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array

ByteOrder = Literal["<", ">"]
BIGWIG_MAGIC, BIGBED_MAGIC = 0x888FFC26, 0x8789F2EB
HEADER = "IHHQQQHHQQIQ"
EXTENT = [(name, "<u4") for name in ("first_contig", "start", "last_contig", "end")]
BLOCK = np.dtype([*EXTENT, ("offset", "<u8"), ("size", "<u8")])
_CONTIG_TREE_MAGIC, _INDEX_MAGIC = 0x78CA8C91, 0x2468ACE0
_CONTIG_TREE_HEADER, _INDEX_HEADER, _NODE_HEADER = "IIIIQQ", "IIQIIIIQII", "BBH"
_CHILDREN = 256
"""In a node of either tree, as UCSC's programs have it."""
_DEEPEST = 32
"""No real tree comes near this; a damaged one may loop."""


@dataclass(frozen=True, eq=False)
class Container:
    path: Path
    byte_order: ByteOrder
    is_compressed: bool
    numbers: dict[str, int]
    lengths: dict[str, int]
    blocks: Array
    """Sorted by contig and start."""

    @staticmethod
    def open(path: Path) -> Container:
        status = path.stat()
        return _read_container(path, status.st_size, status.st_mtime_ns)

    @cached_property
    def contig_of_block(self) -> Array:
        return self.blocks["first_contig"].astype(np.int64)

    def contents(self, blocks: Array) -> Iterator[bytes]:
        with reading(self.path), self.path.open("rb") as file:
            for offset, size in blocks[["offset", "size"]].tolist():
                file.seek(offset)
                yield (
                    isal_zlib.decompress(file.read(size)) if self.is_compressed else file.read(size)
                )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except struct.error, isal_zlib.error, ValueError, KeyError, OverflowError:
        raise InputError("the file is truncated or damaged. Copy it again.", path) from None


@lru_cache(8)
def _read_container(path: Path, size: int, _modified: int) -> Container:
    with reading(path), path.open("rb") as file:
        order: ByteOrder = "<" if _unpack(file, 0, "<I")[0] in (BIGWIG_MAGIC, BIGBED_MAGIC) else ">"
        _, _, _, contigs_at, _, index_at, *_, buffer_size, _ = _unpack(file, 0, order + HEADER)
        magic, _, key_size, *_ = _unpack(file, contigs_at, order + _CONTIG_TREE_HEADER)
        if (magic, _unpack(file, index_at, order + _INDEX_HEADER)[0]) != (
            _CONTIG_TREE_MAGIC,
            _INDEX_MAGIC,
        ):
            raise ValueError
        key = [("name", f"S{key_size}")]
        contigs = _leaves(file, contigs_at + 32, order, key, [("number", "u4"), ("length", "u4")])
        blocks = _leaves(file, index_at + 48, order, EXTENT, [("offset", "u8"), ("size", "u8")])
        if (blocks["offset"] + blocks["size"] > size).any():
            raise ValueError
        rows = sorted(contigs.tolist(), key=lambda row: row[1])
        return Container(
            path,
            byte_order=order,
            is_compressed=buffer_size > 0,
            numbers={name.decode(): number for name, number, _ in rows},
            lengths={name.decode(): length for name, _, length in rows},
            blocks=blocks[np.lexsort((blocks["start"], blocks["first_contig"]))].astype(BLOCK),
        )


def _leaves(
    file: IO[bytes], at: int, order: ByteOrder, key: list[Any], value: list[Any], depth: int = 0
) -> Array:
    """Read a tree's items. A branch holds a key and a child's offset, a leaf a key and a value."""
    is_leaf, _, count = _unpack(file, at, order + _NODE_HEADER)
    if depth > _DEEPEST:
        raise ValueError
    item = np.dtype(key + (value if is_leaf else [("child", "u8")])).newbyteorder(order)
    items = np.frombuffer(file.read(count * item.itemsize), item, count)
    if is_leaf:
        return items
    return np.concatenate(
        [_leaves(file, child, order, key, value, depth + 1) for child in items["child"].tolist()]
    )


def _unpack(file: IO[bytes], at: int, layout: str) -> tuple[Any, ...]:
    if at > file.seek(0, 2):
        raise ValueError
    file.seek(at)
    return struct.unpack(layout, file.read(struct.calcsize(layout)))


def write_contigs(file: IO[bytes], numbers: Mapping[str, int], lengths: Mapping[str, int]) -> None:
    rows = sorted((name.encode(), number, lengths[name]) for name, number in numbers.items())
    key = [("name", f"S{max(len(row[0]) for row in rows)}")]
    items = np.array(rows, [*key, ("number", "<u4"), ("length", "<u4")])
    sizes = min(len(rows), _CHILDREN), items.dtype["name"].itemsize, 8, len(rows), 0
    file.write(struct.pack("<" + _CONTIG_TREE_HEADER, _CONTIG_TREE_MAGIC, *sizes))
    _write_tree(file, items, key, lambda node: (node["name"][0],))


def write_index(file: IO[bytes], blocks: Array) -> None:
    """Index the blocks that were just written."""
    header = _INDEX_MAGIC, _CHILDREN, len(blocks), *_extent(blocks), file.tell(), 1, 0
    file.write(struct.pack("<" + _INDEX_HEADER, *header))
    _write_tree(file, blocks, EXTENT, _extent)


def _extent(node: Array) -> tuple[int, ...]:
    return node["first_contig"][0], node["start"][0], node["last_contig"][-1], node["end"][-1]


def _write_tree(
    file: IO[bytes], items: Array, key: list[Any], key_of: Callable[[Array], tuple[Any, ...]]
) -> None:
    """Write a tree's levels from the root down."""
    levels = [items]
    while len(levels[0]) > _CHILDREN:
        keys = [(*key_of(node), 0) for node in _nodes(levels[0])]
        levels.insert(0, np.array(keys, [*key, ("child", "<u8")]))
    for level, below in zip(levels, [*levels[1:], None], strict=True):
        if below is not None:
            first_child = file.tell() + 4 * len(_nodes(level)) + level.nbytes
            level["child"] = first_child + np.arange(len(level)) * (4 + _CHILDREN * below.itemsize)
        for node in _nodes(level):
            file.write(
                struct.pack("<" + _NODE_HEADER, below is None, 0, len(node)) + node.tobytes()
            )


def _nodes(level: Array) -> list[Array]:
    return [level[at : at + _CHILDREN] for at in range(0, len(level), _CHILDREN)]
