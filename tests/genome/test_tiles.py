import numpy as np
import polars as pl

from epibind.genome.tiles import runs_of, tiles, whole_contigs


def test_tiles_cover_each_contig_once():
    rng = np.random.default_rng(0)
    for length in (1, 7, 50):
        lengths = {f"c{number}": int(size) for number, size in enumerate(rng.integers(0, 120, 9))}
        expected = [
            (chrom, start, min(start + length, size), size)
            for chrom, size in lengths.items()
            for start in range(0, size, length)
        ]
        pieces = tiles(whole_contigs(lengths), length)
        assert pieces.rows() == expected
        runs = runs_of(pieces, 100, overhead=0)
        assert pl.concat(runs).equals(pieces)
        assert max((run["end"] - run["start"]).sum() for run in runs) < 100 + length
