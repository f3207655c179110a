"""Support vector machines."""

import numpy as np
import pytest
from sklearn.svm import LinearSVC

from epibind.stats.svm import fit_svm, svm_scores


def test_the_svm_matches_liblinear_and_finds_a_ring():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(600, 4))
    labels = rows[:, 0] + rng.normal(size=600) > 0.5
    reference = LinearSVC(C=0.5, class_weight="balanced", fit_intercept=False, tol=1e-8).fit(
        rows, labels
    )
    assert fit_svm(rows, labels) == pytest.approx(reference.coef_[0], abs=0.005)
    ring = np.hypot(*rows[:, :2].T) > 1.2
    assert ((svm_scores(rows[:400], ring[:400], rows[400:], rng) > 0) == ring[400:]).mean() > 0.85
