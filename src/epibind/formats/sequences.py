"""Sets of sequences: FASTA, FASTQ, one sequence on each line, or a list."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

import numpy as np

from epibind.formats.fasta import (
    OTHER_MARKS,
    fasta_pieces,
    is_fasta,
    mark_both_strands,
    record_name,
)
from epibind.formats.text import FASTQ_START, FilePath, line_chunks, read_start, say_layout
from epibind.genome.alphabet import METHYL, Alphabet, H
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences
from epibind.runtime.errors import AlphabetMismatch, InputError

LONGEST_SEQUENCE = 1_000_000
"""No peak or promoter is longer, and every genome has a longer chromosome or more letters."""
MOST_LETTERS = 500_000_000

_SPACE = b" \t\n"
_NUCLEOTIDES = b"ACGTUNRYSWKMBDHVX"
_LEGAL = _NUCLEOTIDES + _NUCLEOTIDES.lower() + b"EF1.-*"
_OTHER_BASES = re.compile(rb"h2|f3|c4|h(?<=[ACGT]h)G")
_MARKED_CPG = re.compile(rb"MH|mh|m1|E[FG]|(?<=[ACGT])mG")
_BARE_LINE = rb"(?i)\s*[ACGTMHN]{8}[ACGTUNRYSWKMBDHV]*[ \t]*([\r\n]|$)"

_Records = tuple[list[str], list[bytes]]
"""Headers, and the text of their sequences."""


def holds_sequences(path: FilePath) -> bool:
    return _layout(path) is not None


def read_sequences(
    path: FilePath, alphabet: Alphabet, *, confirm: bool = False, any_length: bool = False
) -> Regions:
    """Read a set of sequences. Unless `any_length` will do, one of a genome's size is refused.

    With `confirm`, sequences that look like the other alphabet are refused.
    """
    if (layout := _layout(path)) is None:
        raise InputError("this is not FASTA: no line near the top starts with '>'.", path)
    name, read = layout
    headers: list[str] = []
    texts: list[bytes] = []
    letters = 0
    for more_headers, more_texts in read(path, any_length):
        headers += more_headers
        texts += more_texts
        letters += sum(map(len, more_texts))
        if not any_length:
            require_short(max(map(len, more_texts), default=0), letters, path)
    sequences = _encoded(texts, alphabet, confirm, path, partial(_line_of, path, name))
    anchors = [
        int(anchor) if anchor is not None and 0 <= anchor <= length else None
        for anchor, length in zip(
            _annotations(path, headers, "peak"), map(len, texts), strict=False
        )
    ]
    signals = _annotations(path, headers, "signal")
    say_layout(path, name)
    names = [record_name(header) for header in headers] if name == "FASTA" else headers
    return Regions.from_sequences(sequences, names, anchors, signals)


def listed_sequences(
    given: Iterable[object] | Mapping[str, object], alphabet: Alphabet, *, confirm: bool = False
) -> Regions:
    """Take strings, or a mapping from names to strings. A list's are named by number, from 1."""
    if not isinstance(given, Mapping):
        given = {f"sequence{number}": text for number, text in enumerate(given, 1)}
    if not given:
        raise InputError("The list of sequences is empty.")
    texts = [text if isinstance(text, bytes) else str(text).encode() for text in given.values()]
    sequences = _encoded(texts, alphabet, confirm, "The list of sequences", lambda _: None)
    return Regions.from_sequences(sequences, [str(name) for name in given])


def require_short(longest: int, letters: int, path: FilePath | None) -> None:
    """Refuse a genome where peaks or promoters belong."""
    if longest > LONGEST_SEQUENCE or letters > MOST_LETTERS:
        raise InputError(
            f"a sequence may have up to {LONGEST_SEQUENCE:,} bases, and a set {MOST_LETTERS:,}. "
            "This looks like a genome: give that as --genome, and give peaks or short sequences.",
            path,
        )


def _layout(path: FilePath) -> tuple[str, Callable[[FilePath, bool], Iterator[_Records]]] | None:
    start = read_start(path, 4096)
    if re.match(FASTQ_START, start):
        return "FASTQ", _fastq_records
    if is_fasta(path):
        return "FASTA", _fasta_records
    return ("one sequence on each line", _line_records) if re.match(_BARE_LINE, start) else None


def _fasta_records(path: FilePath, any_length: bool) -> Iterator[_Records]:
    headers: list[str] = []
    records: list[bytearray] = []
    for header, text in fasta_pieces(path):
        if header is not None:
            headers.append(header)
            records.append(bytearray())
        elif len(records) > 1:  # a chunk has ended, and only its last record can go on
            yield headers[:-1], list(map(bytes, records[:-1]))
            headers, records = headers[-1:], records[-1:]
        records[-1] += text.translate(None, _SPACE)
        if len(records[-1]) > LONGEST_SEQUENCE and not any_length:
            break
    yield headers, list(map(bytes, records))


def _fastq_records(path: FilePath, any_length: bool) -> Iterator[_Records]:
    """Read records of four lines, and pass over their qualities."""
    lines: list[bytes] = []
    first_line = 1
    for chunk in line_chunks(path, fastq=True):
        lines += chunk.split(b"\n")[:-1]
        headers, texts, marks, qualities = (lines[at : len(lines) // 4 * 4 : 4] for at in range(4))
        for at, (header, mark) in enumerate(zip(headers, marks, strict=True)):
            if header[:1] != b"@" or mark[:1] != b"+" or len(texts[at]) != len(qualities[at]):
                raise _bad_fastq(path, first_line + 4 * at)
        yield [header[1:].partition(b" ")[0].decode() for header in headers], texts
        first_line += 4 * len(texts)
        lines = lines[4 * len(texts) :]
    if any(map(bytes.strip, lines)):
        raise _bad_fastq(path, first_line)


def _bad_fastq(path: FilePath, line: int) -> InputError:
    return InputError(
        "expected FASTQ's four lines: @name, the bases, +, and a quality for each base. Is the "
        "file cut short?",
        path,
        line,
    )


def _line_records(path: FilePath, any_length: bool) -> Iterator[_Records]:
    first_line = 1
    for chunk in line_chunks(path, wrap=not any_length):
        lines = [line.strip() for line in chunk.split(b"\n")[:-1]]
        yield (
            [f"line{number}" for number, line in enumerate(lines, first_line) if line],
            [line for line in lines if line],
        )
        first_line += len(lines)


def _encoded(
    texts: list[bytes],
    alphabet: Alphabet,
    confirm: bool,
    path: FilePath,
    line_of: Callable[[bytes], int | None],
) -> Sequences:
    joined = b"".join(texts)
    if alphabet == METHYL and (other := _OTHER_BASES.search(joined)):
        raise AlphabetMismatch(
            "this holds Cytomod's letters for 5hmC, 5fC or 5caC. Give sequences that mark only "
            "5mC.",
            path,
            line_of(other[0]),
        )
    if stray := joined.translate(None, _LEGAL)[:1]:
        raise InputError(
            f"{stray.decode('latin-1')!r} is not a DNA letter. Give nucleotide sequences only.",
            path,
            line_of(stray),
        )
    if confirm:
        _confirm_alphabet(joined, alphabet, path)
    if alphabet == METHYL:
        texts = [text.translate(OTHER_MARKS) for text in texts]
    sequences = Sequences.from_text(texts, alphabet)
    if alphabet == METHYL and not (sequences.letters == H).any():
        mark_both_strands(sequences.letters)
    return sequences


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


def _annotations(path: FilePath, headers: list[str], key: str) -> list[float | None]:
    """Read each header's number after `key`, unless no header has it."""
    if key not in "\n".join(headers).lower():
        return []
    pattern = re.compile(rf"(?:^|[\s;]){key}\s*[:=](?!:)\s*([^;\s]*)", re.IGNORECASE)
    values: list[float | None] = []
    for header in headers:
        found = pattern.search(header)
        try:
            value = float(found[1].replace(",", ".")) if found else np.nan
        except ValueError:
            line = _line_with(path, header.encode())
            raise InputError(f"'{key}:' must be followed by a number.", path, line) from None
        values.append(value if np.isfinite(value) else None)
    return values


def _line_of(path: FilePath, layout: str, letters: bytes) -> int | None:
    """Find the first line of sequence that holds these letters."""
    if layout == "FASTQ":
        return _first_line(path, lambda number, line: number % 4 == 2 and letters in line)
    first = _line_with(path, b">") if layout == "FASTA" else 0
    return _first_line(
        path, lambda number, line: number > (first or 0) and letters in line.partition(b">")[0]
    )


def _line_with(path: FilePath, text: bytes) -> int | None:
    return _first_line(path, lambda _, line: text in line)


def _first_line(path: FilePath, matches: Callable[[int, bytes], bool]) -> int | None:
    lines = (line for chunk in line_chunks(path, fastq=True) for line in chunk.split(b"\n")[:-1])
    return next((number for number, line in enumerate(lines, 1) if matches(number, line)), None)
