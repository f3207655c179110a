"""Matrices of numbered rows under tagged lines: TRANSFAC's and CIS-BP's."""

import re
from pathlib import Path

import numpy as np

from epibind.formats.motifs.matrix import Matrix, matrix_fields
from epibind.formats.text import FilePath
from epibind.motifs.motif import Motif

_TAG = re.compile(r"(AC|ID|NA|DE|MOTIF|TF NAME)[\s,;]+(.*?)[\s,;]*", re.IGNORECASE)


def parse_tagged(lines: list[str], path: FilePath) -> list[Motif]:
    motifs: list[Motif] = []
    tags: dict[str, str] = {}
    matrix, letters = None, "ACGT"
    for number, line in enumerate([*map(str.strip, lines), "//"], 1):
        if not (fields := matrix_fields(line)):
            continue
        is_row, is_header = fields[0].isdecimal(), fields[0].upper() in ("P0", "PO", "POS")
        if matrix and not is_row:
            if matrix.rows:  # CIS-BP lists motifs whose matrices it may not share
                motifs.append(matrix.motif(matrix.in_order(np.array(matrix.rows), letters)))
            matrix, letters, tags = None, "ACGT", {}
        if not matrix and (is_row or is_header):
            unnamed = f"{Path(path).name.partition('.')[0]}_{len(motifs) + 1}"
            names = [
                tags[tag] for tag in ("MOTIF", "AC", "TF NAME", "ID", "NA", "DE") if tag in tags
            ]
            matrix = Matrix(path, number, *(names[:2] or [unnamed]))  # type: ignore[arg-type]
        if is_header:
            letters = "".join(fields[1:]) or letters
        elif matrix and is_row:
            consensus = len(fields[-1]) == 1 and fields[-1].isalpha()
            matrix.add_row(fields[1 : -1 if consensus else None], number, len(letters))
        elif line.startswith("//"):
            tags = {}
        elif (tag := _TAG.fullmatch(line)) and tag[2]:
            tags.setdefault(tag[1].upper(), tag[2])
    return motifs
