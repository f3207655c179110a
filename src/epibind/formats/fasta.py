"""FASTA: sets of sequences in, and whole genomes out."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from epibind.formats.tables import open_output
from epibind.formats.text import FilePath, line_chunks, read_start
from epibind.genome.alphabet import METHYL, Alphabet, C, G, H, M, decode
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences
from epibind.genome.source import CHUNK, Genome
from epibind.runtime.errors import AlphabetMismatch, InputError
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map, read_ahead

_SPACE = b" \t\n"
_LINE = 60
_CACHED_BYTES = 1 << 20
_NUCLEOTIDES = b"ACGTUNRYSWKMBDHVX"
_LEGAL = _NUCLEOTIDES + _NUCLEOTIDES.lower() + b"EF1.-*"
# mEpigram writes E and F, and Cytomod m and 1, for our M and H.
_OTHER_MARKS = bytes.maketrans(b"EF1", b"MHH")
_OTHER_BASES = re.compile(rb"h2|f3|c4|h(?<=[ACGT]h)G")
_MARKED_CPG = re.compile(rb"MH|mh|m1|E[FG]|(?<=[ACGT])mG")


def is_fasta(path: FilePath) -> bool:
    return re.search(rb"(^|[\r\n])\s*>", read_start(path, 4096)) is not None


def fasta_pieces(path: FilePath) -> Iterator[tuple[str | None, bytes]]:
    """Stretches of sequence text in order, each with its header if it starts a record."""
    if not is_fasta(path):
        raise InputError("this is not FASTA: no line near the top starts with '>'.", path)
    started = False
    for chunk in read_ahead(line_chunks(path, _CACHED_BYTES)):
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


def read_sequences(path: FilePath, alphabet: Alphabet, *, confirm: bool = False) -> Regions:
    """With `confirm`, sequences that look like the other alphabet are refused."""
    headers, records = [], []
    for header, text in fasta_pieces(path):
        if header is not None:
            headers.append(header)
            records.append([text])
        else:
            records[-1].append(text)
    texts = [b"".join(record).translate(None, _SPACE) for record in records]
    joined = b"".join(texts)
    if other := _OTHER_BASES.search(joined) if alphabet == METHYL else None:
        raise AlphabetMismatch(
            "this holds Cytomod's letters for 5hmC, 5fC or 5caC. Give sequences that mark only "
            "5mC.",
            path,
            _line_of(path, rb"[^>\n]*" + re.escape(other[0])),
        )
    if stray := joined.translate(None, _LEGAL)[:1]:
        raise InputError(
            f"{stray.decode('latin-1')!r} is not a DNA letter. Give nucleotide sequences only.",
            path,
            _line_of(path, rb"[^>\n]*" + re.escape(stray)),
        )
    if confirm:
        _confirm_alphabet(joined, alphabet, path)
    if alphabet == METHYL:
        texts = [text.translate(_OTHER_MARKS) for text in texts]
    sequences = Sequences.from_text(texts, alphabet)
    if alphabet == METHYL and not (sequences.letters == H).any():
        mark_both_strands(sequences.letters)
    anchors = _annotations(path, headers, "peak")
    return Regions.from_sequences(
        sequences,
        [record_name(header) for header in headers],
        [
            int(anchor) if anchor is not None and 0 <= anchor <= length else None
            for anchor, length in zip(anchors, sequences.lengths, strict=True)
        ],
        _annotations(path, headers, "signal"),
    )


def _confirm_alphabet(text: bytes, alphabet: Alphabet, path: FilePath) -> None:
    marked = len(_MARKED_CPG.findall(text)) if text.translate(None, b"ACGTNacgtn") else 0
    if not marked and alphabet != METHYL:
        return
    cpgs = text.upper().count(b"CG")
    if alphabet != METHYL and marked >= min(cpgs / 100, 10):
        raise AlphabetMismatch(
            "the sequences look methylated, but the plain alphabet is expected. Pass --alphabet "
            "methyl (with a methylated model, if you give one), or --alphabet plain to read "
            "those letters as N.",
            path,
        )
    if not marked and cpgs >= 50:
        raise AlphabetMismatch(
            "the methylated alphabet ACGTMH is expected, but these sequences are plain. Give "
            "methylated ones, or pass --alphabet methyl if none of their CpGs is methylated.",
            path,
        )


def translation_of(alphabet: Alphabet) -> bytes:
    """From text to codes, under any convention for methylated letters."""
    own = alphabet.translation
    return _OTHER_MARKS.translate(own) if alphabet == METHYL else own


def mark_both_strands(letters: Array) -> None:
    """Some programs mark only the forward C of a methylated CpG, and methylated non-CpG too."""
    marked = np.flatnonzero(letters == M)
    in_cpg = letters[marked + 1] == G
    letters[marked[in_cpg] + 1] = H
    letters[marked[~in_cpg]] = C


def _annotations(path: FilePath, headers: list[str], key: str) -> list[float | None]:
    pattern = re.compile(rf"(?:^|[\s;]){key}\s*[:=]\s*([^;\s]*)", re.IGNORECASE)
    values: list[float | None] = []
    for header in headers:
        try:
            value = (
                float(found[1].replace(",", ".")) if (found := pattern.search(header)) else np.nan
            )
        except ValueError:
            line = _line_of(path, rb"\s*>\s*" + re.escape(header.encode()))
            raise InputError(f"'{key}:' must be followed by a number.", path, line) from None
        values.append(value if np.isfinite(value) else None)
    return values


def _line_of(path: FilePath, pattern: bytes) -> int | None:
    """The first line, from the first header on, that starts with `pattern`."""
    text = b"".join(line_chunks(path))
    found = re.compile(rb"(?m)^" + pattern).search(text, text.find(b">"))
    return text.count(b"\n", 0, found.end()) + 1 if found else None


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
