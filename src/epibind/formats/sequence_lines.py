"""Sequences without names, one on each line."""

import re

from epibind.formats.text import FilePath, read_lines, read_start
from epibind.genome.alphabet import Alphabet
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences
from epibind.runtime.errors import InputError

_SEQUENCE = r"(?i)[ACGTUNRYSWKMBDHV]+"


def is_sequence_lines(path: FilePath) -> bool:
    start = read_start(path, 4096)
    return b">" not in start and re.match(rb"(?i)\s*[ACGTMHN]{16}", start) is not None


def read_sequence_lines(path: FilePath, alphabet: Alphabet) -> Regions:
    """Each is named by its line."""
    lines = {
        number: line.strip() for number, line in enumerate(read_lines(path), 1) if line.strip()
    }
    for number, line in lines.items():
        if not re.fullmatch(_SEQUENCE, line):
            raise InputError("expected one DNA sequence on each line, or FASTA.", path, number)
    sequences = Sequences.from_text(lines.values(), alphabet)
    return Regions.from_sequences(sequences, [f"line{number}" for number in lines])
