"""Each sample's cell fractions, from a reference of pure cell types (Houseman et al. 2012)."""

import numpy as np
import polars as pl
lazy from scipy.optimize import nnls

from epibind.analysis.activity.levels import CohortLevels
from epibind.analysis.methylomes.probes import probe_rows, read_levels
from epibind.genome.arrays import MatrixSource
from epibind.runtime.errors import InputError

_MARKERS_PER_TYPE = 300
_LEAST_PER_TYPE = 5


def cell_fractions(levels: CohortLevels, reference: MatrixSource) -> pl.DataFrame:
    """Non-negative least squares on each type's most distinctive probes, scaled to sum to 1."""
    names, pure, extent = read_levels(reference, reference.samples)
    rows = probe_rows(levels.probes, names)
    usable = rows.is_not_null().to_numpy() & np.isfinite(pure).all(axis=1)
    types = pure.shape[1]
    if types < 2 or usable.sum() < _LEAST_PER_TYPE * types or extent.scale is None:
        raise InputError(
            "a reference needs levels for two or more cell types, and shares only "
            f"{usable.sum():,} probes with the cohort. Give one for the same array.",
            reference.name,
        )
    pure, shared = pure[usable], rows.filter(usable).to_numpy()
    distinct = np.abs(pure - pure.mean(axis=1, keepdims=True))
    markers = np.unique(np.argsort(-distinct, axis=0)[:_MARKERS_PER_TYPE])
    fractions = np.array(
        [nnls(pure[markers], mixed)[0] for mixed in levels.read(shared[markers]).T]
    )
    fractions /= np.maximum(fractions.sum(axis=1, keepdims=True), 1e-9)
    return pl.DataFrame(fractions, reference.samples, orient="row")
