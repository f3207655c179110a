import numpy as np
import pytest

from epibind.analysis.peaks.differential import compare_conditions
from epibind.analysis.peaks.normalization import Normalization, Scaling

DESIGN = np.repeat(np.eye(2), 2, axis=0)


def compared(counts, design=DESIGN, **options):
    scaling = Scaling(Normalization.TMM, np.ones(len(design)))
    return compare_conditions(
        counts.astype(float), ["a", "b"], design, scaling, fdr=0.01, **options
    )


def simulated(rng, folds, dispersions):
    means = rng.lognormal(4, 0.8, (len(folds), 1)) * folds[:, None] ** np.array(
        [0.5, 0.5, -0.5, -0.5]
    )
    return rng.negative_binomial(1 / dispersions, 1 / (1 + dispersions * means))


def test_p_values_hold_when_events_differ_in_dispersion():
    rng = np.random.default_rng(0)
    counts = simulated(rng, np.ones(10_000), 0.5 / rng.chisquare(8, (10_000, 1)))
    pairs = compared(counts).pairs
    assert (pairs["p_value"] < 0.01).mean() == pytest.approx(0.01, abs=0.003)
    assert pairs["q_value"].min() > 0.01


def test_the_whole_false_discovery_rate_is_used_and_no_more():
    folds = np.resize([4, 1 / 4, 1, 1, 1], 10_000)
    called = (
        compared(simulated(np.random.default_rng(0), folds, 0.1)).pairs["q_value"] <= 0.05
    ).to_numpy()
    assert (folds[called] == 1).mean() == pytest.approx(0.05, abs=0.01)


def test_without_replicates_the_dispersion_is_fixed_with_a_notice():
    counts = np.random.default_rng(0).poisson(50, (100, 2))
    found = compared(counts, np.eye(2))
    assert "too few replicates" in found.note
    assert found.pairs.equals(compared(counts, np.eye(2), dispersion=0.15).pairs)
    assert not found.pairs.equals(compared(counts, np.eye(2), dispersion=0.01).pairs)
