"""Cuts on several contigs, against counting them one by one."""

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from epibind.genome.cuts import CutBatch, Cuts, Layer

contigs = st.dictionaries(
    st.sampled_from("abc"), st.lists(st.integers(0, 30), min_size=1), min_size=1
)
spans = st.lists(
    st.tuples(st.sampled_from("abcd"), st.integers(-9, 40), st.integers(1, 40)), min_size=1
)


def layer_of(positions):
    batches = [
        CutBatch(np.full(len(at), n), np.array(at)) for n, at in enumerate(positions.values())
    ]
    return Layer.tally(0, {chrom: n for n, chrom in enumerate([*positions, "d"])}, batches)


@given(contigs, spans, st.integers(-4, 4))
def test_no_window_reaches_into_another_contig(positions, spans, shift):
    layer = layer_of(positions)
    cuts = Cuts([layer._replace(shift=shift)])
    rows = [(chrom, start, start + width) for chrom, start, width in spans]
    windows = pl.DataFrame(rows, ["chrom", "start", "end"], orient="row")

    def count(chrom, start, end):
        return sum(max(start, 0) <= at + shift < end for at in positions.get(chrom, ()))

    assert cuts.count(windows).tolist() == [count(*row) for row in rows]
    assert cuts.within(windows).count(windows).tolist() == [count(*row) for row in rows]
    assert cuts.binned(windows, 7)[0].tolist() == [
        count(chrom, at, min(at + 7, end))
        for chrom, start, end in rows
        for at in range(start, end, 7)
    ]


def test_a_genome_may_be_longer_than_32_bits():
    last = 2**31 - 2
    cuts = Cuts([layer_of(dict.fromkeys("abc", (5, last, last)))])
    windows = pl.DataFrame({"chrom": ["c", "c"], "start": [0, last], "end": [9, last + 1]})
    assert cuts.count(windows).tolist() == [1, 2]
