"""Tables to judge an experiment by: its replicates, and the raw reads around its events."""

import numpy as np
import polars as pl

from epibind.analysis.peaks.libraries import ChipLibrary
from epibind.analysis.peaks.noise import Noise
from epibind.analysis.peaks.result import HALF_PEAK
from epibind.genome.axis import STRETCH_BITS, GenomeAxis
from epibind.genome.reads import ReadKind
from epibind.runtime.jit import Array

_SIGNS = {ReadKind.FORWARD: 1, ReadKind.REVERSE: -1, ReadKind.SHORT_PAIR: 1}
_TOP_READS = {"event": pl.String, "condition": pl.String, "offset": pl.Int32, "sign": pl.Int32}


def window_counts(places: Array, replicates: list[ChipLibrary]) -> pl.DataFrame:
    """Count every read near each place, by replicate."""
    starts, ends = places - HALF_PEAK, places + HALF_PEAK
    return pl.DataFrame({each.name: each.reads.count(starts, ends) for each in replicates})


def describe_replicates(
    replicates: list[ChipLibrary], noise: Noise, counts: Array, sizes: Array | None
) -> pl.DataFrame:
    """List what became of each replicate's reads, and how it is scaled."""
    control_rates = noise.control_rates.sum(axis=1)
    return pl.DataFrame(
        {
            "sample": replicate.name,
            "condition": replicate.condition,
            "reads": len(replicate.reads),
            "reads_off_the_genome": replicate.reads.elsewhere,
            "paired": replicate.reads.paired,
            "signal_fraction": counts[:, at].sum() / len(replicate.reads),
            "control_scale": noise.rates[at] / control_rates[at] if replicate.control else None,
            "size_factor": None if sizes is None else sizes[at] / np.exp(np.log(sizes).mean()),
            "duplicates": replicate.reads.duplicates,
            "blacklisted": replicate.reads.blacklisted,
            "outside_size_range": replicate.reads.outside_size_range,
            "spike_in_reads": replicate.spike_in,
        }
        for at, replicate in enumerate(replicates)
    )


def top_reads(
    places: Array, replicates: list[ChipLibrary], axis: GenomeAxis, reach: int
) -> pl.DataFrame:
    """List the reads around some places. The sign is the strand; of pairs, 1 if short and else -1."""
    tables = [pl.DataFrame(schema=_TOP_READS)]
    for place, (chrom, position) in zip(places.tolist(), axis.locate(places).rows(), strict=True):
        stretch, centre = divmod(place, 1 << STRETCH_BITS)
        limits = np.array([centre - reach, centre + reach + 1], np.uint32)
        for replicate in replicates:
            for kind in replicate.reads.kinds:
                offsets = replicate.reads.offsets[stretch][kind]
                near = offsets[slice(*offsets.searchsorted(limits))].astype(np.int64) - centre
                values = (f"{chrom}:{position:,}", replicate.condition, near, _SIGNS.get(kind, -1))
                if len(near):
                    tables.append(
                        pl.DataFrame(dict(zip(_TOP_READS, values, strict=True)), _TOP_READS)
                    )
    return pl.concat(tables)
