"""Genome files as sources of sequence. Nothing is written beside them."""

import gzip
import tempfile
import threading
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
lazy import pysam

from epibind.formats.fasta import (
    fasta_pieces,
    is_fasta,
    mark_both_strands,
    record_name,
    translation_of,
)
from epibind.formats.flat_text import FlatText, damaged
from epibind.formats.text import FilePath, existing_file, is_gzip
from epibind.formats.twobit import TwoBit, is_twobit
from epibind.genome.alphabet import METHYL, PLAIN, Alphabet, G, H, M, N
from epibind.genome.source import CHUNK, Genome
from epibind.runtime.atomic import discard, temporary
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.runtime.progress import announce

_ONE_LINE = 1 << 40


class RepeatedContig(InputError):
    """The file may be a set of sequences, but is no genome."""


def open_genome(path: FilePath, alphabet: Alphabet = PLAIN) -> Genome:
    """A 2bit file, or FASTA: plain or gzipped, indexed or not."""
    file = existing_file(path)
    if is_twobit(file):
        return TwoBit.open(file, alphabet)
    genome = _by_its_index(file, alphabet) or DecodedFasta.open(file, alphabet)
    return ForwardMarked(genome) if alphabet == METHYL and _lacks_h(genome) else genome


def is_genome(path: FilePath) -> bool:
    return is_twobit(path) or is_fasta(path)


@dataclass(frozen=True, eq=False)
class IndexedFasta(FlatText):
    """An uncompressed FASTA file, laid out as its .fai index says."""

    lengths: dict[str, int]
    alphabet: Alphabet


@dataclass(frozen=True, eq=False)
class DecodedFasta(IndexedFasta):
    """A FASTA file without a usable index, decoded once into a temporary file of letters."""

    origin: Path

    @classmethod
    def open(cls, path: Path, alphabet: Alphabet) -> DecodedFasta:
        announce("Reading the genome")
        translation, lengths = translation_of(alphabet), dict[str, int]()
        layouts: dict[str, tuple[int, int, int]] = {}
        with tempfile.NamedTemporaryFile(prefix="epibind-genome-", delete=False) as file:
            letters = Path(file.name)
            genome = cls(letters, layouts, bytes(range(256)), lengths, alphabet, path.absolute())
            temporary.add(letters)
            weakref.finalize(genome, discard, letters)
            for header, text in fasta_pieces(path):
                if header is not None:
                    chrom = record_name(header)
                    if chrom in lengths:
                        raise RepeatedContig(f"two contigs are named {chrom!r}. Rename one.", path)
                    layouts[chrom], lengths[chrom] = (file.tell(), _ONE_LINE, _ONE_LINE), 0
                lengths[chrom] += file.write(text.translate(translation, b" \t\n"))
        return genome

    def __reduce__(self) -> tuple[Any, ...]:
        return _decoded_here, tuple(vars(self).values())


def _decoded_here(*fields: Any) -> DecodedFasta:
    """A worker on a machine that cannot see the temporary file makes its own."""
    genome = DecodedFasta(*fields)
    if genome.path.exists():
        return genome
    return _local_copy(genome.path, genome.origin, genome.alphabet)


@lru_cache(1)
def _local_copy(of_letters: Path, path: Path, alphabet: Alphabet) -> DecodedFasta:
    """Kept, since a worker may be sent one genome several times in a run."""
    return DecodedFasta.open(path, alphabet)


def _by_its_index(path: Path, alphabet: Alphabet) -> Genome | None:
    """None unless the index is there, and describes the file as it is now."""
    indices = [Path(f"{path}.{kind}") for kind in (["fai", "gzi"] if is_gzip(path) else ["fai"])]
    # Copying a folder leaves its files' times slightly out of order.
    oldest = path.stat().st_mtime - 60
    if not all(index.is_file() and index.stat().st_mtime >= oldest for index in indices):
        return None
    lengths, layouts = {}, {}
    try:
        for line in indices[0].read_text().splitlines():
            name, length, offset, per_line, line_bytes = line.split("\t")[:5]
            lengths[name], layouts[name] = (
                int(length),
                (int(offset), int(per_line), int(line_bytes)),
            )
        if not (lengths and _ends_the_file(path, name, lengths[name], *layouts[name])):
            return None
    except ValueError, IndexError, OSError, EOFError, ZeroDivisionError:
        return None
    if not all(0 < layouts[name][1] <= layouts[name][2] for name in lengths if lengths[name]):
        return None
    if is_gzip(path):
        return BgzipFasta(path.absolute(), lengths, alphabet)
    return IndexedFasta(path.absolute(), layouts, translation_of(alphabet), lengths, alphabet)


class BgzipFasta:
    """Random access through the file's own .fai and .gzi indices."""

    def __init__(self, path: Path, lengths: dict[str, int], alphabet: Alphabet) -> None:
        self.path, self.lengths, self.alphabet = path, lengths, alphabet
        self._translation = translation_of(alphabet)
        self._per_thread = threading.local()

    def fetch(self, chrom: str, start: int, end: int) -> Array:
        try:
            if not hasattr(self._per_thread, "file"):
                self._per_thread.file = pysam.FastaFile(str(self.path))
            text = bytearray(self._per_thread.file.fetch(chrom, start, end), "ascii")
            letters = np.frombuffer(text.translate(self._translation), np.uint8)
        except OSError, ValueError:
            letters = np.empty(0, np.uint8)
        if len(letters) != end - start:
            raise damaged(self.path)
        return letters

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path, self.lengths, self.alphabet)


@dataclass(frozen=True, eq=False)
class ForwardMarked:
    """A methylated genome that marks the C of a CpG, but not its G."""

    marked: Genome
    alphabet: Alphabet = METHYL

    @property
    def lengths(self) -> Mapping[str, int]:
        return self.marked.lengths

    def fetch(self, chrom: str, start: int, end: int) -> Array:
        first = max(start - 1, 0)
        letters = self.marked.fetch(chrom, first, min(end + 1, self.lengths[chrom]))
        mark_both_strands(letters := np.append(letters, np.uint8(N)))
        return letters[start - first : end - first]


def _lacks_h(genome: Genome) -> bool:
    """Judged by the first stretch with a marked CpG; a lone M may be an IUPAC code."""
    for chrom, length in genome.lengths.items():
        for start in range(0, length, CHUNK):
            letters = genome.fetch(chrom, start, min(start + CHUNK, length))
            if (has_h := (letters == H).any()) or (letters[1:][letters[:-1] == M] == G).any():
                return not has_h
    return False


def _ends_the_file(
    path: Path, name: str, length: int, offset: int, per_line: int, line_bytes: int
) -> bool:
    """Whether the file's last contig is where the index puts it, and ends the file."""
    end = offset + (length - 1) // per_line * line_bytes + (length - 1) % per_line + 1
    tail = _read_at(path, end - 1, 4096)
    header = _read_at(path, max(offset - 4096, 0), min(offset, 4096)).rstrip(b"\r\n")
    named = header.rpartition(b"\n")[2].split()[:1] == [f">{name}".encode()]
    return named and tail[:1].isalpha() and not tail[1:].strip()


def _read_at(path: Path, offset: int, size: int) -> bytes:
    with path.open("rb") as file:
        if not is_gzip(path):
            file.seek(offset)
            return file.read(size)
        blocks = np.vstack([[0, 0], np.fromfile(f"{path}.gzi", "<i8", offset=8).reshape(-1, 2)])
        block, reached = blocks[np.searchsorted(blocks[:, 1], offset, side="right") - 1].tolist()
        file.seek(block)
        return gzip.GzipFile(fileobj=file).read(offset - reached + size)[offset - reached :]
