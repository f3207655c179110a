"""Tables to judge an experiment by: its replicates, and the raw reads around its events."""

import numpy as np
import polars as pl

from epibind.analysis.peaks.libraries import Noise, Replicate
from epibind.analysis.peaks.regions import REACH
from epibind.analysis.peaks.result import HALF_PEAK
from epibind.genome.intervals import by_contig
from epibind.runtime.jit import Array


def window_counts(places: pl.DataFrame, replicates: list[Replicate]) -> pl.DataFrame:
    counts, positions = (
        np.zeros((len(places), len(replicates)), np.int64),
        places["position"].to_numpy(),
    )
    for chrom, rows in by_contig(places):
        for at, replicate in enumerate(replicates):
            counts[rows, at] = replicate.reads.count(
                chrom, positions[rows] - HALF_PEAK, positions[rows] + HALF_PEAK
            )
    return pl.DataFrame(counts, [replicate.name for replicate in replicates], orient="row")


def describe_replicates(
    replicates: list[Replicate], noise: Noise, counts: Array, sizes: Array | None
) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "sample": replicate.name,
            "condition": replicate.condition,
            "reads": len(replicate.reads),
            "reads_off_the_genome": replicate.reads.elsewhere,
            "paired": replicate.reads.paired,
            "signal_fraction": counts[:, at].sum() / max(len(replicate.reads), 1),
            "control_scale": noise.rates[at] / noise.control_rates[at]
            if replicate.control
            else None,
            "size_factor": None if sizes is None else sizes[at] / np.exp(np.log(sizes).mean()),
        }
        for at, replicate in enumerate(replicates)
    )


def top_reads(places: pl.DataFrame, replicates: list[Replicate]) -> pl.DataFrame:
    tables = [
        pl.DataFrame(
            schema={
                "event": pl.String,
                "condition": pl.String,
                "offset": pl.Int32,
                "sign": pl.Int32,
            }
        )
    ]
    for chrom, position in places.rows():
        for replicate in replicates:
            for strand, sign in zip(replicate.reads.on(chrom), (1, -1), strict=True):
                offsets = pl.DataFrame(
                    {"offset": strand[np.abs(strand - position) <= REACH] - position}
                )
                tables.append(
                    offsets.select(
                        event=pl.lit(f"{chrom}:{position:,}"),
                        condition=pl.lit(replicate.condition),
                        offset="offset",
                        sign=sign,
                    )
                )
    return pl.concat(tables)
