"""UCSC's 2bit genomes: four bases to a byte, with the runs of N listed apart."""

from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple, Self

import numpy as np

from epibind.formats.text import FilePath, is_gzip, read_start
from epibind.genome.alphabet import A, Alphabet, C, G, N, T
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array

_MAGIC = bytes.fromhex("4327411a")
_LETTERS_OF_BYTE = np.array([T, C, A, G], np.uint8)[np.arange(256)[:, None] >> [6, 4, 2, 0] & 3]


def is_twobit(path: FilePath) -> bool:
    return read_start(path, 4) in (_MAGIC, _MAGIC[::-1])


class _Contig(NamedTuple):
    offset: int
    gap_starts: Array
    gap_ends: Array


@dataclass(frozen=True, eq=False)
class TwoBit:
    path: Path
    contigs: dict[str, _Contig]
    lengths: dict[str, int]
    alphabet: Alphabet

    @classmethod
    def open(cls, path: Path, alphabet: Alphabet) -> Self:
        if is_gzip(path):
            raise InputError("a 2bit file must not be gzipped. Decompress it.", path)
        genome, size = cls(path.absolute(), {}, {}, alphabet), path.stat().st_size
        damaged = InputError("the 2bit file is truncated or damaged. Download it again.", path)
        with path.open("rb") as file:
            order = "<" if file.read(4) == _MAGIC else ">"

            def numbers(count: int, width: int = 4) -> Array:
                if file.tell() + count * width > size:
                    raise damaged
                return np.frombuffer(file.read(count * width), f"{order}u{width}").astype(np.int64)

            version, count, _ = numbers(3).tolist()
            # Version 1 has wider offsets, for files over 4 GB.
            index = [(_name(file), numbers(1, 8 if version else 4).item()) for _ in range(count)]
            for name, offset in index:
                if version > 1 or not 0 < offset < size:
                    raise damaged
                file.seek(offset)
                length, gaps = numbers(2).tolist()
                starts, sizes = numbers(2 * gaps).reshape(2, -1)
                masks = numbers(1).item()  # which only mark lower case
                letters = file.tell() + 8 * masks + 4
                if letters + -(-length // 4) > size or name in genome.lengths:
                    raise damaged
                genome.contigs[name] = _Contig(letters, starts, starts + sizes)
                genome.lengths[name] = length
        if not genome.lengths:
            raise damaged
        return genome

    def fetch(self, chrom: str, start: int, end: int) -> Array:
        offset, gap_starts, gap_ends = self.contigs[chrom]
        packed = np.fromfile(
            self.path, np.uint8, -(-end // 4) - start // 4, offset=offset + start // 4
        )
        letters = _LETTERS_OF_BYTE.take(packed, axis=0).ravel()[start % 4 :][: end - start]
        for gap in range(
            np.searchsorted(gap_ends, start, "right"), np.searchsorted(gap_starts, end)
        ):
            letters[max(gap_starts[gap] - start, 0) : max(gap_ends[gap] - start, 0)] = N
        return letters


def _name(file: IO[bytes]) -> str:
    return file.read(int.from_bytes(file.read(1))).decode(errors="replace")
