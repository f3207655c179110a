"""Choose among matches that overlap, such as a palindrome's two strands."""

import numpy as np

from epibind.runtime.jit import Array


def best_of_overlapping(places: Array, scores: Array, width: int) -> Array:
    """Index the best match of each run that overlaps. The places must be sorted."""
    return best_of_each(np.cumsum(np.diff(places, prepend=-width) >= width), scores)


def best_of_each(groups: Array, scores: Array) -> Array:
    """Index the first best score of each group, in the groups' order."""
    order = np.lexsort((-scores, groups))
    return order[np.diff(groups[order], prepend=-1) > 0]
