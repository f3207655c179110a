import numpy as np
import polars as pl

from epibind.genome.alphabet import cpg_starts


def test_levels_are_continuous_and_neighbours_agree_and_some_are_missing(cell):
    is_cpg = cpg_starts(cell.genome.contigs["chr1"])
    calls = cell.calls.filter(is_cpg[cell.calls["position"].to_numpy()])
    assert 0.85 < len(calls) / is_cpg.sum() < 0.97
    depth = pl.col("methylated") + pl.col("unmethylated")
    positions, levels = (
        calls.filter(depth >= 8).select("position", pl.col("methylated") / depth).to_numpy().T
    )
    assert ((levels > 0.2) & (levels < 0.8)).mean() > 0.2
    close = np.flatnonzero(np.diff(positions) < 25)
    assert np.corrcoef(levels[close], levels[close + 1])[0, 1] > 0.6
