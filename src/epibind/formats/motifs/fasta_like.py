"""Matrices under `>` headers: JASPAR's (a row per letter), HOMER's and HOCOMOCO's (per position)."""

import re
from pathlib import Path

import numpy as np

from epibind.formats.delimited import is_number
from epibind.formats.motifs.dinucleotide import dinucleotide_motif
from epibind.formats.motifs.matrix import Matrix, matrix_fields
from epibind.formats.text import FilePath
from epibind.motifs.motif import Motif
from epibind.runtime.jit import Array

_MATRIX_ROW = r"\s*([A-Za-z](?=\W))?[][\s|:;,+.-]*\d[][\s|;,+.\dEe-]*"


def parse_fasta_like(lines: list[str], path: FilePath) -> list[Motif]:
    headed = any(line.lstrip().startswith(">") for line in lines)
    if not headed and not any(re.fullmatch(_MATRIX_ROW, line) for line in lines[:100]):
        return []
    records = [] if headed else [(Matrix(path, 1, Path(path).name.partition(".")[0]), [""])]
    for number, line in enumerate(map(str.strip, lines), 1):
        if line.startswith(">"):
            matrix = Matrix(path, number, *_id_and_name(line[1:], len(records)))
            matrix.from_homer = _is_homers(line.split())
            records.append((matrix, []))
        elif records and not line.startswith("#") and (fields := matrix_fields(line)):
            matrix, letters = records[-1]
            if len(fields[0]) == 1 and fields[0].isalpha():
                letters.append(fields.pop(0))
            matrix.add_row(fields, number)
    return [
        _motif(matrix, "".join(letters)) for matrix, letters in records if headed or matrix.rows
    ]


def _is_homers(header: list[str]) -> bool:
    """HOMER's headers give a consensus, a name and a threshold."""
    return len(header) >= 3 and is_number(header[2])


def _id_and_name(header: str, index: int) -> tuple[str, str]:
    words = header.split()
    if _is_homers(words):
        return words[1], ""
    return (words[0], " ".join(words[1:])) if words else (f"motif{index + 1}", "")


def _motif(matrix: Matrix, letters: str) -> Motif:
    values = np.array(matrix.rows, ndmin=2)
    if letters:
        if len(letters) != len(values):
            raise matrix.error("either every row or none must start with its letter.")
        values = matrix.in_order(values.T, letters)
    elif matrix.from_homer and values.shape[1] == 4 and values.min() >= 0:
        totals = values.sum(axis=1, keepdims=True)
        if 0 < totals.min() <= totals.max() < 1.5:  # HOMER scales its own rows, which may miss 1
            values = values / totals
    elif values.shape[1] == 16 and len(values) != 4:
        return dinucleotide_motif(matrix, values)
    elif 4 not in values.shape:
        raise matrix.error("expected four rows, or four columns, for A, C, G and T.")
    elif values.shape == (4, 4):
        if _even_sums(values) == _even_sums(values.T):
            raise matrix.error(
                "rows may be letters or positions. Start the rows with A, C, G and T."
            )
        values = values if _even_sums(values) else values.T
    elif len(values) == 4:
        values = values.T
    if values.size and (values.min(axis=1) < 0).mean() > 0.5:  # natural log odds, as in HOCOMOCO
        odds = np.exp(values - values.max(axis=1, keepdims=True))
        values = odds / odds.sum(axis=1, keepdims=True)
    return matrix.motif(values)


def _even_sums(values: Array) -> bool:
    totals = values.sum(axis=1)
    return bool(np.ptp(totals) <= 0.02 * totals.max())
