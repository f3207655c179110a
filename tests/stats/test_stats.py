import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from epibind.stats.betamix import count_levels, fit_betamix
from epibind.stats.curves import Curve
from epibind.stats.enrichment import fisher_p_value
from epibind.stats.estimates import log_odds_ratio
from epibind.stats.folds import assign_folds
from epibind.stats.logistic import fit_logistic, log_odds

scores = st.lists(st.integers(0, 8), min_size=1, max_size=30).map(np.array)


@given(scores, scores)
def test_auroc_equals_scikit_learns(positives, negatives):
    labels = [1] * len(positives) + [0] * len(negatives)
    expected = roc_auc_score(labels, [*positives, *negatives])
    assert Curve.of(positives, negatives).auroc == pytest.approx(expected)


@given(scores, scores)
def test_auc_pr_equals_davis_and_goadrich_in_fine_steps(positives, negatives):
    area, true, false, steps = 0, 0, 0, (np.arange(4000) + 0.5) / 4000
    for score in range(8, -1, -1):
        gained, lost = (positives == score).sum(), (negatives == score).sum()
        if gained:
            hits = true + gained * steps
            area += gained * np.mean(hits / (hits + false + lost * steps)) / len(positives)
        true, false = true + gained, false + lost
    assert Curve.of(positives, negatives).auc_pr == pytest.approx(area, abs=1e-5)


@given(*[st.integers(0, 200)] * 4)
def test_fisher_equals_scipys(a, b, c, d):
    expected = stats.fisher_exact([[a, b], [c, d]], alternative="greater").pvalue
    assert fisher_p_value(a, a + b, c, c + d) == pytest.approx(expected, rel=1e-6)


def test_betamix_recovers_a_planted_mixture():
    rng = np.random.default_rng(0)
    mixture = fit_betamix(count_levels(np.append(rng.beta(1.5, 9, 30_000), rng.beta(7, 2, 70_000))))
    fitted = [*mixture.weights, *mixture.alphas, *mixture.betas]
    np.testing.assert_allclose(fitted, [0.3, 0.7, 1.5, 7, 9, 2], rtol=0.06)
    crossing = optimize.brentq(
        lambda x: 0.3 * stats.beta.pdf(x, 1.5, 9) - 0.7 * stats.beta.pdf(x, 7, 2), 0.2, 0.7
    )
    assert mixture.cutoff == pytest.approx(crossing, abs=0.01)


def test_betamix_takes_exact_zeros_and_ones():
    mixture = fit_betamix(count_levels(np.repeat([0.0, 1.0], [200, 800])))
    np.testing.assert_allclose(mixture.weights, [0.2, 0.8])
    assert 0.3 < mixture.cutoff < 0.7


def test_betamix_declines_a_single_group():
    assert fit_betamix(count_levels(np.random.default_rng(0).beta(30, 2, 5000))) is None


def test_the_odds_ratio_is_quiet_when_only_strata_differ():
    rng, p_values = np.random.default_rng(0), []
    for _ in range(400):
        region, count = rng.beta(0.5, 2, 300), rng.integers(1, 8, 300)
        site, beside = rng.binomial(1, region), rng.binomial(count, region) / count
        p_values.append(log_odds_ratio(site, np.ones(300), beside, count).p_value)
    assert 0.02 < np.mean(np.array(p_values) < 0.05) < 0.08


def test_groups_never_straddle_folds():
    groups = np.random.default_rng(0).integers(100, size=500)
    folds = assign_folds(groups, 10, np.random.default_rng(1))
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert len(set(folds)) == 10


@pytest.mark.parametrize("seed", range(5))
def test_logistic_regression_settles_with_rare_positives_and_heavy_rows(seed):
    rng = np.random.default_rng(seed)
    features = rng.standard_t(3, (3000, 12))
    labels = features[:, :3].sum(axis=1) + rng.normal(size=3000) > 5
    counts = np.where(labels, 1, rng.choice([1, 3000], 3000))
    scaled = (features - features.mean(axis=0)) / features.std(axis=0)
    reference = LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(scaled, labels, counts)
    ours = log_odds(features, fit_logistic(features, labels, np.ones(12), counts))
    assert ours == pytest.approx(reference.decision_function(scaled), abs=0.02)
