"""One ChIP experiment, and the cell type that it was done in."""

from dataclasses import dataclass

import polars as pl

from epibind.genome.methylome import Methylome


@dataclass(frozen=True, eq=False)
class Experiment:
    name: str
    factor: str
    condition: str
    peaks: pl.DataFrame
    """Under the genome's contig names."""
    methylome: Methylome | None
