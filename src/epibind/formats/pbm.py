"""Tables of 8-mer E-scores from protein-binding microarrays, as UniPROBE and CIS-BP give them."""

import re
from pathlib import Path

import numpy as np
import polars as pl

from epibind.formats.delimited import Column, DelimitedFile, is_number
from epibind.formats.text import FilePath, read_start
from epibind.genome.alphabet import PLAIN, reverse_complement
from epibind.motifs.scanning.pbm import WORD, EScores

_WORD = rf"(?i)^[ACGT.]{{{WORD},}}$"


def is_pbm_table(path: FilePath) -> bool:
    return bool(
        re.match(
            rb'(?i)([^>{\r\n]*(\r\n|\r(?!\n)|\n)){0,9}"?[ACGT]{8}"?[\s,;]', read_start(path, 4096)
        )
    )


def read_pbm_table(path: FilePath) -> EScores:
    def is_row(fields: list[str]) -> bool:
        return any(map(is_number, fields)) and re.match(_WORD, fields[0]) is not None

    file = DelimitedFile.open(path, is_row, "an 8-mer and its E-score")
    named = file.find("e-score", "escore", "e_score", "e.score", "enrichment score")
    column = named or list(map(is_number, file.sample[0])).index(True)
    table = file.read({"word": Column(0), "score": Column(column, float, required=False)})
    word = pl.col("word")
    file.require(table, word.fill_null("").str.contains(_WORD), "expected an 8-mer.")
    file.require(table, pl.col("score").abs() <= 0.5, "an E-score must lie between -0.5 and 0.5.")
    table = table.drop_nulls("score").filter(
        word.str.len_bytes() == WORD, ~word.str.contains(r"\.")
    )
    letters = PLAIN.encode("".join(table["word"])).reshape(-1, WORD)
    scores, listed_first = np.full(4**WORD, -np.inf), np.zeros(4**WORD, bool)
    places = 4 ** np.arange(WORD)[::-1]
    scores[reverse_complement(letters) @ places] = scores[letters @ places] = table["score"]
    listed_first[letters @ places] = True
    return EScores(Path(path).name.partition(".")[0], scores, listed_first)
