"""FASTA: records in, and whole genomes out."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from epibind.formats.tables import open_output
from epibind.formats.text import FASTQ_START, FilePath, line_chunks, read_start
from epibind.genome.alphabet import METHYL, Alphabet, C, G, H, M, decode
from epibind.genome.source import CHUNK, Genome
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map, read_ahead

_LINE = 60
_CACHED_BYTES = 1 << 20
# mEpigram writes E and F, and Cytomod m and 1, for our M and H.
OTHER_MARKS = bytes.maketrans(b"EF1", b"MHH")


def is_fasta(path: FilePath) -> bool:
    """Tell whether a line near the top starts with '>', as binary data and qualities also may."""
    start = read_start(path, 4096)
    header = re.search(rb"(^|[\r\n])\s*>", start)
    if header is None or re.match(FASTQ_START, start):
        return False
    return not re.search(rb"[\0-\x08\x0e-\x1f]", start[: header.end()])


def fasta_pieces(path: FilePath) -> Iterator[tuple[str | None, bytes]]:
    """Stretches of sequence text in order, each with its header if it starts a record."""
    if not is_fasta(path):
        raise InputError("this is not FASTA: no line near the top starts with '>'.", path)
    started = False
    for chunk in read_ahead(line_chunks(path, _CACHED_BYTES, wrap=True)):
        continued, *records = _split_records(chunk)
        if started:
            yield None, continued
        elif title := re.search(rb"(?mi)^[ACGTN]{10,}$", continued):
            line = continued.count(b"\n", 0, title.start()) + 1
            raise InputError("this sequence has no header. Add a line such as >name.", path, line)
        for record in records:
            header, _, text = record.partition(b"\n")
            yield header.decode(errors="replace").strip(), text
        started = True


def _split_records(chunk: bytes) -> list[bytes]:
    """At each '>' that starts a line."""
    if b">" not in chunk:
        return [chunk]
    records: list[bytes] = []
    for part in chunk.split(b">"):
        if records and records[-1].rstrip(b" \t")[-1:] not in (b"\n", b""):
            records[-1] += b">" + part
        else:
            records.append(part)
    return records


def record_name(header: str) -> str:
    """The first word or, in Dimont's `id: name; peak: 50` headers, the id."""
    if labelled := re.match(r"(?:id|name):\s+([^;\s]+)", header, re.IGNORECASE):
        return labelled[1]
    if place := re.match(r"chrom:\s+([^;\s]+);\s*center:\s*(\d+)", header):
        return f"{place[1]}:{place[2]}"
    return next(iter(header.split()), "").rstrip(";")


def translation_of(alphabet: Alphabet) -> bytes:
    """From text to codes, under any convention for methylated letters."""
    codes = alphabet.translation
    return OTHER_MARKS.translate(codes) if alphabet == METHYL else codes


def mark_both_strands(letters: Array) -> None:
    """Some programs mark only the forward C of a methylated CpG, and methylated non-CpG too."""
    marked = np.flatnonzero(letters == M)
    in_cpg = letters[marked + 1] == G
    letters[marked[in_cpg] + 1] = H
    letters[marked[~in_cpg]] = C


def write_genome(genome: Genome, path: Path) -> None:
    with open_output(path) as file:
        for chrom, length in genome.lengths.items():
            file.write(f">{chrom}\n".encode())
            step = CHUNK // _LINE * _LINE
            stretches = [(start, min(start + step, length)) for start in range(0, length, step)]
            file.writelines(ordered_map(partial(_wrapped, genome, chrom), stretches))


def _wrapped(genome: Genome, chrom: str, stretch: tuple[int, int]) -> bytes:
    text = decode(genome.fetch(chrom, *stretch)).encode()
    return b"\n".join([*(text[at : at + _LINE] for at in range(0, len(text), _LINE)), b""])
