"""BAM, CRAM and SAM. BAM's records are walked by a kernel: a Python loop is five times slower."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
import polars as pl

from epibind.formats.text import CHUNK_BYTES, FilePath, open_bytes, read_start
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array, kernel

_PAIRED, _PROPER, _REVERSE, _SECOND, _DUPLICATE = 0x1, 0x2, 0x10, 0x80, 0x400
_UNUSABLE = 0x4 | 0x100 | 0x200 | 0x800  # unmapped, secondary, failed, supplementary
_CONSUMES_REFERENCE = 0b110001101  # the CIGAR operations M, D, N, = and X
_FIXED_BYTES = 36


@dataclass(frozen=True, eq=False)
class AlignmentFile:
    name: str
    contig_lengths: dict[str, int]
    min_mapq: int
    keep_flagged: bool

    @classmethod
    def open(cls, path: FilePath, min_mapq: int, keep_flagged: bool) -> Self:
        read_start(path, 4)  # refuses a missing or truncated file
        with _opened(str(path)) as file:
            lengths = dict(zip(file.references, file.lengths, strict=True))
        return cls(str(path), lengths, min_mapq, keep_flagged)

    def batches(self) -> Iterator[pl.DataFrame]:
        """Of a proper pair, read 1 stands for the fragment. Other pairs are dropped."""
        names = pl.Series(list(self.contig_lengths))
        unwanted = _UNUSABLE | _SECOND | (0 if self.keep_flagged else _DUPLICATE)
        for records in (
            self._bam_records() if read_start(self.name, 3) == b"BAM" else self._other_records()
        ):
            contig, _, _, flag, mapq, _ = records.T
            whole = (flag & _PAIRED == 0) | (flag & _PROPER > 0)
            kept = (flag & unwanted == 0) & (mapq >= self.min_mapq) & whole & (contig >= 0)
            contig, start, end, flag, _, span = records[kept].T
            reverse, paired = flag & _REVERSE > 0, (flag & _PAIRED > 0) & (span != 0)
            yield pl.DataFrame(
                {
                    "chrom": names.gather(contig),
                    "start": np.where(paired & reverse, np.maximum(end - np.abs(span), 0), start),
                    "end": np.where(paired & ~reverse, start + np.abs(span), end),
                    "reverse": reverse,
                    "paired": paired,
                    "duplicate": flag & _DUPLICATE > 0,
                }
            )

    def _bam_records(self) -> Iterator[Array]:
        """Rows of contig, start, end, flag, mapping quality and template length."""
        with open_bytes(self.name) as file:
            file.read(int.from_bytes(file.read(8)[4:], "little") + 4)
            for _ in self.contig_lengths:
                file.read(int.from_bytes(file.read(4), "little") + 4)
            rest = b""
            while chunk := file.read(CHUNK_BYTES):
                data = rest + chunk
                records, used = _parse_records(np.frombuffer(data, np.uint8))
                if used < 0 or records[:, 0].max(initial=-1) >= len(self.contig_lengths):
                    raise _damaged(self.name)
                rest = data[used:]
                yield records
            if rest:
                raise _damaged(self.name)

    def _other_records(self) -> Iterator[Array]:
        with _opened(self.name) as file:
            rows = (
                (
                    r.reference_id,
                    r.reference_start,
                    r.reference_end or 0,
                    r.flag,
                    r.mapping_quality,
                    r.template_length,
                )
                for r in file.fetch(until_eof=True)
            )
            while batch := list(islice(rows, 100_000)):
                yield np.array(batch, np.int64)


@contextmanager
def _opened(path: str) -> Iterator[Any]:
    import pysam

    # Only places are decoded, so htslib never loads, indexes or downloads a reference sequence.
    options = ["required_fields=0x1FE", "decode_md=0"]
    verbosity = pysam.set_verbosity(0)
    try:
        with pysam.AlignmentFile(path, format_options=options) as file:
            yield file
    except (OSError, ValueError):
        raise _damaged(path) from None
    finally:
        pysam.set_verbosity(verbosity)


def _damaged(path: str) -> InputError:
    return InputError(
        "the alignments are truncated or damaged, or have no header. Copy or make the file again.",
        path,
    )


@kernel
def _integer(data: Array, at: int) -> int:
    low = np.int64(data[at]) | np.int64(data[at + 1]) << 8 | np.int64(data[at + 2]) << 16
    return int(np.int32(low | np.int64(data[at + 3]) << 24))


@kernel
def _parse_records(data: Array) -> tuple[Array, int]:
    """The whole records, and the bytes that they take; -1 if one is malformed."""
    records, count, at = np.empty((len(data) // _FIXED_BYTES, 6), np.int64), 0, 0
    while at + _FIXED_BYTES <= len(data):
        size, cigar = 4 + _integer(data, at), at + _FIXED_BYTES + int(np.int64(data[at + 12]))
        packed = _integer(data, at + 16)
        operations = packed & 0xFFFF
        if cigar + 4 * operations > at + size:
            return records[:0], -1
        if at + size > len(data):
            break
        start = end = _integer(data, at + 8)
        for operation in range(operations):
            value = _integer(data, cigar + 4 * operation)
            end += (value >> 4) * (_CONSUMES_REFERENCE >> (value & 15) & 1)
        row = records[count]
        row[0], row[1], row[2] = _integer(data, at + 4), start, max(end, start + 1)
        row[3], row[4], row[5] = packed >> 16 & 0xFFFF, data[at + 13], _integer(data, at + 32)
        count, at = count + 1, at + size
    return records[:count], at
