"""The count model against edgeR 3.40.2, whose results on simulated counts are in edger_results.tsv.

They come from calcNormFactors, then glmFit and glmLRT for b over a: at a dispersion of 0.15, and
(the last two columns) after estimateDisp.
"""

from pathlib import Path

import numpy as np
import polars as pl

from epibind.stats.dispersion import estimate_dispersions
from epibind.stats.negative_binomial import CountModel, tmm_factors

EDGER = pl.read_csv(Path(__file__).with_name("edger_results.tsv"), separator="\t")
EDGER_FACTORS = np.array([1.115385318983, 1.133518338569, 0.889401411950, 0.889300856956])
COUNTS = EDGER["a1", "a2", "b1", "b2"].to_numpy().astype(float)
SIZES = COUNTS.sum(axis=0) * EDGER_FACTORS
DESIGN, CONTRAST = np.repeat(np.eye(2), 2, axis=0), np.array([-1.0, 1.0])


def test_tmm_factors_are_those_of_edger():
    np.testing.assert_allclose(tmm_factors(COUNTS), EDGER_FACTORS, atol=1e-9)


def test_at_a_fixed_dispersion_the_test_is_that_of_edger():
    model = CountModel(COUNTS, SIZES, DESIGN, 0.15)
    expected = EDGER["statistic", "p_value"].to_numpy().T
    np.testing.assert_allclose(model.likelihood_ratio(CONTRAST[None]), expected, atol=1e-5, rtol=0)
    np.testing.assert_allclose(model.log2_fold(CONTRAST)[0], EDGER["log2_fold"], atol=1e-6, rtol=0)


def test_estimated_dispersions_are_near_those_of_edger():
    """They are not equal, as the prior is weighted by marginal likelihood and not by moments."""
    ours = estimate_dispersions(COUNTS, SIZES, DESIGN).values
    assert np.median(np.abs(ours / EDGER["dispersion"].to_numpy() - 1)) < 0.06
    statistics = CountModel(COUNTS, SIZES, DESIGN, ours).likelihood_ratio(CONTRAST[None])[0]
    assert np.corrcoef(statistics, EDGER["moderated_statistic"])[0, 1] > 0.995
