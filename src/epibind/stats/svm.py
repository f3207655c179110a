"""Support vector machines with a linear plus a radial kernel, solved in the primal."""

import numpy as np

from epibind.runtime.jit import Array

_LANDMARKS = 100
"""These span the smooth part of the radial kernel; the linear kernel does the rest."""

_RIDGE = 1.0
"""Rows are scaled to about unit length, for which this is the usual penalty."""


def svm_scores(train: Array, labels: Array, test: Array, rng: np.random.Generator) -> Array:
    """The radial kernel is approximated through landmarks (Nystrom), so time is linear in rows."""
    centre, scale = train.mean(axis=0), train.std(axis=0).clip(1e-9) * np.sqrt(train.shape[1])
    rows = (np.vstack([train, test]) - centre) / scale
    landmarks = rows[rng.permutation(len(train))[:_LANDMARKS]]
    sizes, axes = np.linalg.eigh(_radial(landmarks, landmarks))
    radial = _radial(rows, landmarks) @ (axes[:, sizes > 1e-6] / np.sqrt(sizes[sizes > 1e-6]))
    design = np.column_stack([np.full(len(rows), 10), rows, radial])
    return design[len(train) :] @ fit_svm(design[: len(train)], labels)


def fit_svm(design: Array, labels: Array) -> Array:
    """Minimise the squared hinge loss by Newton's method, with the two classes weighing the same."""
    signs = np.where(labels, 1.0, -1.0)
    roots = np.sqrt(0.5 / np.where(labels, labels.mean(), 1 - labels.mean()))
    design, signs, ridge = design * roots[:, None], signs * roots, _RIDGE * np.eye(design.shape[1])
    support = np.ones(len(labels), bool)
    for _ in range(30):
        active = design[support]
        weights = np.linalg.solve(active.T @ active + ridge, active.T @ signs[support])
        before, support = support, (design @ weights) / signs < 1
        if (before != support).mean() < 0.001:
            break
    return weights


def _radial(first: Array, second: Array) -> Array:
    return np.exp(2 * first @ second.T - (first**2).sum(axis=1)[:, None] - (second**2).sum(axis=1))
