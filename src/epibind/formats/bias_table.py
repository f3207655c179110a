"""Tables of 6-mer cleavage propensities: ours, and the published ones."""

import re

import numpy as np
import polars as pl

from epibind.formats.delimited import Column, DelimitedFile, is_number
from epibind.formats.tables import parquet_batches
from epibind.formats.text import FilePath, is_parquet
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array

_WORDS = 4**6
_EXPECTED = "a 6-mer and its propensity on each line"


def read_propensities(table: FilePath | pl.DataFrame) -> Array:
    """In alphabetical order, with a mean of 1. Of several rates, the first is read."""
    path = None if isinstance(table, pl.DataFrame) else table
    if not isinstance(table, pl.DataFrame):
        table = pl.concat(parquet_batches(table)) if is_parquet(table) else _read_text(table)
    if not {"kmer", "propensity"} <= set(table.columns):
        raise InputError("the table needs the columns kmer and propensity.", path)
    if (found := table["kmer"].n_unique()) != _WORDS or len(table) != _WORDS:
        raise InputError(f"the table has {found:,} of the {_WORDS:,} 6-mers. Give it whole.", path)
    values = table.sort("kmer")["propensity"].to_numpy()
    if not values.max() > 0:
        raise InputError("every propensity is zero. Measure the bias again.", path)
    return np.maximum(values / values.mean(), 1e-3)


def _read_text(path: FilePath) -> pl.DataFrame:
    def is_word(field: str) -> bool:
        return re.fullmatch("(?i)[ACGTN]+", field) is not None

    def is_row(fields: list[str]) -> bool:
        return any(map(is_word, fields)) and any(map(is_number, fields))

    file, word = DelimitedFile.open(path, is_row, _EXPECTED), pl.col("kmer")
    words = list(map(is_word, file.sample[0])).index(True)
    numbers = [at for at, field in enumerate(file.sample[0]) if is_number(field)]
    named = file.find("propensity")
    rates = named if named in numbers else next((at for at in numbers if at > words), numbers[0])
    table = file.read({"kmer": Column(words), "propensity": Column(rates, float)})
    table = table.with_columns(word.str.to_uppercase()).remove(word.str.contains("N"))
    file.require(table, word.str.contains("^[ACGT]{6}$").fill_null(False), f"expected {_EXPECTED}.")
    file.require(table, word.is_first_distinct(), "this 6-mer is listed twice. Remove one.")
    file.require(
        table, pl.col("propensity") >= 0, "a propensity is negative. Give rates, not logarithms."
    )
    return table
