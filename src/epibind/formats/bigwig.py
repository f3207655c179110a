"""bigWig tracks and bigBed. A gap is missing, not zero, and zoom summaries are never used."""

import errno
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from epibind.formats.text import FilePath, read_start
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array

Steps = tuple[str, Array, Array, Array]
"""A contig, and sorted starts, ends and values on it."""

_MAGIC = bytes.fromhex("26fc8f88")
_BIGBED_MAGIC = bytes.fromhex("ebf28987")
_RECORD = np.dtype([("start", np.int64), ("end", np.int64), ("value", np.float64)])


def is_bigwig(path: FilePath) -> bool:
    return read_start(path, 4) in (_MAGIC, _MAGIC[::-1])


def is_bigbed(path: FilePath) -> bool:
    return read_start(path, 4) in (_BIGBED_MAGIC, _BIGBED_MAGIC[::-1])


def bigbed_batches(path: FilePath) -> Iterator[pl.DataFrame]:
    """Yield the rows as BED has them, in columns without names of their own."""
    with _opened(Path(path)) as file:
        rows = ((chrom, *record) for chrom in file.chroms() for record in file.records(chrom))
        if not (batch := list(islice(rows, 250_000))):
            raise InputError("the bigBed has no rows.", path)
        while batch:
            yield pl.DataFrame(batch, orient="row")
            batch = list(islice(rows, 250_000))


@dataclass(frozen=True, eq=False)
class BigWig:
    path: Path
    lengths: dict[str, int]

    @classmethod
    def open(cls, path: FilePath) -> Self:
        with _opened(Path(path)) as file:
            return cls(Path(path), file.chroms())

    def intervals(self, chrom: str) -> Iterator[pl.DataFrame]:
        """Batches of chrom, start, end and value."""
        with _opened(self.path) as file:
            records = file.records(chrom)
            while len(batch := np.fromiter(islice(records, 500_000), _RECORD)):
                yield pl.DataFrame(batch).select(pl.lit(chrom).alias("chrom"), pl.all())

    def values(self, chrom: str, start: int, end: int) -> Array:
        """One per base; NaN in gaps and beyond the contig."""
        with _opened(self.path) as file:
            return file.values(chrom, start, end, fillna=None)


@dataclass(frozen=True, eq=False)
class BigWigSignal:
    path: Path
    contigs: dict[str, str]
    """The file's name for each of the genome's."""

    def along(self, windows: pl.DataFrame) -> Array:
        values, at = np.zeros(int((windows["end"] - windows["start"] + 1).sum())), 0
        with _opened(self.path) as file:
            for chrom, start, end in windows["chrom", "start", "end"].iter_rows():
                if chrom in self.contigs:
                    values[at : at + end - start] = file.values(
                        self.contigs[chrom], start, end, oob=0, fillna=0
                    )
                at += end - start + 1
        return np.nan_to_num(values, copy=False, posinf=0, neginf=0)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import pybigtools

    try:
        # As an open file, because the library takes a path's format from its name.
        with path.open("rb") as handle, pybigtools.open(handle) as file:
            yield file
    except (OSError, ValueError, pybigtools.BBIReadError):
        raise InputError("the file is truncated or damaged. Copy it again.", path) from None


def write_bigwig(steps: Iterable[Steps], lengths: Mapping[str, int], path: Path) -> None:
    """The steps of one contig come together. The name must end in .bigwig."""
    import pybigtools

    failures: list[BaseException] = []
    covered = 0

    def rows() -> Iterator[Iterable[tuple[str, int, int, float]]]:
        nonlocal covered
        try:
            for chrom, starts, ends, values in steps:
                covered += int((ends - starts).sum())
                yield zip(repeat(chrom), starts.tolist(), ends.tolist(), values.tolist())
        except (Exception, KeyboardInterrupt) as failure:  # the library would swallow it
            failures.append(failure)
        if not covered:  # the format cannot be empty
            covered = 1
            yield [(next(iter(lengths)), 0, 1, 0.0)]

    try:
        pybigtools.open(str(path), "w").write(dict(lengths), chain.from_iterable(rows()))
        with _opened(path) as file:
            whole = file.info()["summary"]["basesCovered"] == covered
    except KeyboardInterrupt:
        raise
    except BaseException:  # a failed write is silent, or a Rust panic, which is no Exception
        whole = False
    if failures:
        raise failures[0]
    if not whole:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))
