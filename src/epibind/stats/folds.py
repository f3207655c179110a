"""Folds for held-out testing, and the loop that scores each fold by a fit to the others."""

from collections.abc import Callable, Iterable

import numpy as np

from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map


def assign_folds(
    groups: Array, folds: int, rng: np.random.Generator, *, positive: Array | None = None
) -> Array:
    """Deal whole groups at random into folds, and return each item's fold.

    The groups that hold a `positive` item are dealt first, so that each fold gets its part of them.
    """
    distinct, members = np.unique(groups, return_inverse=True)
    is_positive = np.zeros(len(distinct), bool)
    if positive is not None:
        is_positive[members[positive]] = True
    dealt = np.zeros(len(distinct), np.int64)
    for stratum in (is_positive, ~is_positive):
        dealt[stratum] = rng.permutation(stratum.sum()) % folds
    return dealt[members]


def out_of_fold(
    folds: Array,
    score: Callable[[Array, Array], Array],
    *,
    only: Iterable[int] | None = None,
    in_turn: bool = False,
) -> Array:
    """Score each item by a fit that never saw its fold.

    `score(trained, tested)` takes two masks over the items, and returns a value for each tested
    one. Items get NaN if their fold is not among `only`, or if there is no other fold to fit to.
    Folds run side by side, unless `score` keeps state and so asks for them `in_turn`.
    """
    scores = np.full(len(folds), np.nan)
    masks = [folds == fold for fold in (np.unique(folds) if only is None else only)]
    masks = [tested for tested in masks if tested.any() and not tested.all()]
    found = (map if in_turn else ordered_map)(lambda tested: score(~tested, tested), masks)
    for tested, values in zip(masks, found, strict=True):
        scores[tested] = values
    return scores


def evenly_spaced(count: int, most: int) -> Array:
    """Return the indices of at most `most` items, spread over all `count`."""
    kept = min(count, most)
    return np.arange(kept) * count // max(kept, 1)
