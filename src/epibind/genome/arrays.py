"""Methylation arrays: where the probes are, and where their values come from."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from epibind.runtime.jit import Array


@dataclass(frozen=True, eq=False)
class Manifest:
    name: str
    builds: dict[str, pl.DataFrame]
    """Each set of coordinates that it gives, the main one first: probe, chrom and position, and
    perhaps the annotations island and gene_region."""


class MatrixSource(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def samples(self) -> list[str]: ...

    def batches(self, samples: list[str]) -> Iterator[tuple[pl.Series, Array]]:
        """Lower-case probe names, and their values by sample, with NaN for a missing one."""
        ...


@dataclass
class ValueRange:
    """Tells betas from percentages and M-values, by the whole of a matrix."""

    low: float = np.inf
    high: float = -np.inf
    has_infinities: bool = False

    def observe(self, values: Array) -> None:
        low = float(np.fmin.reduce(values, axis=None, initial=np.inf))
        high = float(np.fmax.reduce(values, axis=None, initial=-np.inf))
        if low == -np.inf or high == np.inf:  # the M-values of betas of exactly 0 and 1
            self.observe(values[np.isfinite(values)])
            self.has_infinities = True
        else:
            self.low, self.high = min(self.low, low), max(self.high, high)

    @property
    def scale(self) -> str | None:
        """Batch correction leaves betas slightly outside 0 to 1. None if no scale fits."""
        if self.has_infinities:
            return "M" if max(-self.low, self.high) <= 60 else None
        if self.low >= -0.25 and self.high <= 1.25:
            return "beta"
        if self.low < -0.25 and max(-self.low, self.high) <= 60:
            return "M"
        return "percent" if self.low >= 0 and 20 < self.high <= 100 else None

    def as_betas(self, values: Array) -> Array:
        if self.scale == "M":
            return 1 / (1 + np.exp2(-values.clip(-60, 60)))
        return np.clip(values / 100 if self.scale == "percent" else values, 0, 1)
