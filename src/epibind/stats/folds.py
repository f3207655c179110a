"""Folds for held-out testing."""

import numpy as np

from epibind.runtime.jit import Array


def assign_folds(groups: Array, folds: int, rng: np.random.Generator) -> Array:
    """A random fold for each item, such that a group never straddles folds."""
    distinct, members = np.unique(groups, return_inverse=True)
    return (rng.permutation(len(distinct)) % folds)[members]


def evenly_spaced(count: int, most: int) -> Array:
    """The indices of at most `most` items, spread over all `count`."""
    kept = min(count, most)
    return np.arange(kept) * count // max(kept, 1)
