"""False discovery rates for a stream of hits too long to hold, which is read twice."""

from collections.abc import Iterable, Mapping

import polars as pl

_BINS_PER_DECADE = 200
"""Hits in one bin share a q-value, which is therefore up to 1.2% above the exact one."""

_BIN = (
    (pl.col("p_value").clip(1e-300).log10() * _BINS_PER_DECADE).ceil().cast(pl.Int32).alias("bin")
)


class HitQValues:
    """Benjamini and Hochberg's q-values, for each motif by itself."""

    def __init__(self, batches: Iterable[pl.DataFrame], tests: Mapping[str, int]) -> None:
        """Take all the hits, and by motif name the number of windows that were scored."""
        tallies: list[pl.DataFrame] = []
        for batch in batches:
            tallies.append(_tally(batch.select("name", _BIN, "p_value", hits=pl.lit(1, pl.Int64))))
            if sum(map(len, tallies)) > 2 * len(tallies[0]) + 1_000_000:
                tallies = [_tally(pl.concat(tallies))]
        by_chance = pl.col("p_value") * pl.col("name").replace_strict(tests, return_dtype=pl.Int64)
        rate = by_chance / pl.col("hits").cum_sum()
        self._by_bin = (
            _tally(pl.concat(tallies))
            .sort("bin")
            .select("name", "bin", q_value=rate.cum_min(reverse=True).over("name").clip(0, 1))
        )

    def added_to(self, hits: pl.DataFrame) -> pl.DataFrame:
        binned = hits.with_columns(_BIN)
        return binned.join(self._by_bin, ["name", "bin"], "left", maintain_order="left").drop("bin")


def _tally(hits: pl.DataFrame) -> pl.DataFrame:
    return hits.group_by("name", "bin").agg(pl.col("p_value").max(), pl.col("hits").sum())
