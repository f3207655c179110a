"""BAM, CRAM and SAM. BAM's records are walked by a kernel: a Python loop is five times slower."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from epibind.formats.reads.cram import cram_records, damaged, header_lengths
from epibind.formats.reads.sam import open_sam, sam_lengths, sam_records
from epibind.formats.text import (
    CHUNK_BYTES,
    FilePath,
    announce_share_read,
    open_bytes,
    read_start,
    say_layout,
)
from epibind.genome.placement import left_out
from epibind.runtime.jit import Array, kernel

_PAIRED, _PROPER, _REVERSE, _DUPLICATE = 0x1, 0x2, 0x10, 0x400
_UNMAPPED_OR_FAILED = 0x4 | 0x200
_NO_READ_OF_ITS_OWN = 0x80 | 0x100 | 0x800  # read 2, secondary, supplementary
_CONSUMES_REFERENCE = 0b110001101  # the CIGAR operations M, D, N, = and X
_FIXED_BYTES = 36


@dataclass(frozen=True, eq=False)
class AlignmentFile:
    name: str
    layout: str
    contig_lengths: dict[str, int]
    min_mapq: int
    keep_flagged: bool

    @classmethod
    def open(cls, path: FilePath, min_mapq: int, keep_flagged: bool) -> Self:
        layout = {b"BAM\x01": "BAM", b"CRAM": "CRAM"}.get(read_start(path, 4), "SAM")
        lengths = sam_lengths(open_sam(path)) if layout == "SAM" else header_lengths(str(path))
        say_layout(path, layout)
        return cls(str(path), layout, lengths, min_mapq, keep_flagged)

    def batches(self) -> Iterator[pl.DataFrame]:
        """Yield the usable reads. Of a proper pair, read 1 stands for the fragment."""
        dropped: Counter[str] = Counter()
        total = 0
        for names, records in self._records():
            contig, _, _, flag, mapq, _ = records.T
            kept = flag & _NO_READ_OF_ITS_OWN == 0
            total += int(np.count_nonzero(kept))
            for reason, unusable in self._faults(contig, flag, mapq).items():
                dropped[reason] += int(np.count_nonzero(kept & unusable))
                kept &= ~unusable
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

        reasons = ", ".join(f"{count:,} {reason}" for reason, count in dropped.items() if count)
        left_out(dropped.total(), total, "reads or pairs", f"are filtered ({reasons})", self.name)

    def _faults(self, contig: Array, flag: Array, mapq: Array) -> dict[str, Array]:
        faults = {
            "unmapped or failed": (flag & _UNMAPPED_OR_FAILED > 0) | (contig < 0),
            "not properly paired": flag & (_PAIRED | _PROPER) == _PAIRED,
            "below --min-mapq": mapq < self.min_mapq,
        }
        return faults | ({} if self.keep_flagged else {"duplicates": flag & _DUPLICATE > 0})

    def _records(self) -> Iterator[tuple[pl.Series, Array]]:
        """Yield contigs, and rows of contig number, start, end, flag, quality and template length."""
        if self.layout == "SAM":
            return sam_records(open_sam(self.name))
        names = pl.Series(list(self.contig_lengths))
        if self.layout == "CRAM":
            return ((names, records) for records in cram_records(self.name, self.contig_lengths))
        return ((names, records) for records in self._bam_records())

    def _bam_records(self) -> Iterator[Array]:
        with open_bytes(self.name) as file:
            file.read(int.from_bytes(file.read(8)[4:], "little") + 4)
            for _ in self.contig_lengths:
                file.read(int.from_bytes(file.read(4), "little") + 4)
            rest = b""
            while chunk := file.read(CHUNK_BYTES):
                data = rest + chunk
                records, used = _parse_records(np.frombuffer(data, np.uint8))
                if used < 0 or records[:, 0].max(initial=-1) >= len(self.contig_lengths):
                    raise damaged(self.name)
                rest = data[used:]
                announce_share_read(file, self.name)
                yield records
            if rest:
                raise damaged(self.name)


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
