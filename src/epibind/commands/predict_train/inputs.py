"""Loading and checking the inputs of `predict train`."""

from collections.abc import Sequence

import polars as pl

from epibind.commands.shared.cuts import TableInput
from epibind.commands.shared.inputs import (
    load_intervals,
    path_of,
)
from epibind.genome.regions import placed_on
from epibind.genome.source import Genome


def pooled_peaks(peaks: Sequence[TableInput], genome: Genome) -> pl.DataFrame:
    return pl.concat(placed_on(genome, load_intervals(own), path_of(own)) for own in peaks)
