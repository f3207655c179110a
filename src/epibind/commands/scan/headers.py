"""Lay FASTA records on the genome by their headers, such as `chr1:100-200(-)`."""

import numpy as np
import polars as pl

from epibind.genome.alphabet import reverse_complement
from epibind.genome.intervals import merged, overlap_groups
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences
from epibind.runtime.errors import InputError

_PLACE = (
    r"^(?:.*::)?(?<chrom>.+):(?<start>\d[\d,]{0,14})-(?<end>\d[\d,]{0,14})"
    r"(?<strand>\([-+.]?\)|/rc)?$"
)


def placed_by_headers(records: Regions, path: str | None) -> Regions:
    """Turn the records to the forward strand, and merge those that overlap.

    A record's length tells whether its header counts from 0, as bedtools does, or from 1.
    """
    names, lengths = records.table["name"], pl.Series(records.sequences.lengths)
    places = names.str.extract_groups(_PLACE).struct.unnest()
    places = places.with_columns(pl.col("start", "end").str.replace_all(",", "").cast(pl.Int64))
    start = places["end"] - lengths
    fits = ((places["start"] - start).is_between(0, 1) & (start >= 0)).fill_null(False)
    if not fits.all():
        raise InputError(
            f"the header {names.filter(~fits)[0]!r} is no region of its sequence's length, such as "
            "chr1:100-200. Leave out --genomic-positions.",
            path,
        )
    places = places.with_columns(start=start)
    spans, groups = merged(places), overlap_groups(places)
    lengths = spans["end"] - spans["start"]
    pasted = Sequences.blank(lengths.to_numpy(), records.sequences.alphabet)
    offsets = (pasted.starts - spans["start"].to_numpy())[groups] + start.to_numpy()
    reverse = places["strand"].is_in(["(-)", "/rc"]).fill_null(False).to_numpy()
    written = np.zeros(len(pasted.letters), bool)
    for row, offset in enumerate(offsets):
        letters = records.sequences[row]
        letters = reverse_complement(letters) if reverse[row] else letters
        span = slice(offset, offset + len(letters))
        if (written[span] & (pasted.letters[span] != letters)).any():
            raise InputError(
                f"{names[row]!r} overlaps another record, with other letters. Leave out "
                "--genomic-positions.",
                path,
            )
        pasted.letters[span], written[span] = letters, True
    return Regions(spans, pasted)
