"""Improve a matrix: by Equation 4 in shrinking neighbourhoods, or from its excess of sites."""

import numpy as np

from epibind.analysis.contrast.matrices import Space
from epibind.analysis.contrast.words import Nearby, Words
from epibind.motifs.models import MarkovModel
from epibind.motifs.scoring import Scorer
from epibind.runtime.jit import Array, kernel

SURE_SHARE = 0.75
"""A word that scores this share of its matrix's information counts as half a site."""

_RADII = 0.5 ** np.arange(2, 7)
"""As in the paper, the radius halves until a move changes a frequency by about 0.01."""

_MOVES_PER_RADIUS = 12
"""A move changes two columns, so this lets each column of the widest matrix move."""

_PSEUDOCOUNT = 0.8
"""With under one site in all, no letter is ruled out and few sites still decide."""

_STEP = 0.7
"""A round moves a matrix only this far to its sites' letters, since an excess can swing."""

_NEGLIGIBLE_BITS = 5
"""A word this far below half a site is under a thirtieth of one."""


def refined(matrix: Array, words: Words, space: Space) -> Array:
    """Move to better matrices within an L1 radius of each column, which halves from 1/4 to 1/64."""
    score = words.score(space.log_odds(matrix))
    for radius in _RADII:
        nearby = words.near(space.log_odds(matrix + radius / 4), 0.0)
        moved = matrix
        for _ in range(_MOVES_PER_RADIUS):
            if (better := _better_neighbour(moved, nearby, space, radius)) is None:
                break
            moved = better
        if (new_score := words.score(space.log_odds(moved))) > score:
            matrix, score = moved, new_score
    return matrix


def _better_neighbour(matrix: Array, nearby: Nearby, space: Space, radius: float) -> Array | None:
    """A move shifts probability between two letters of a column. At the floor, bits lost in one
    column must be made up in another, so moves are tried in pairs."""
    (width, size), log_odds = matrix.shape, space.log_odds(matrix)
    letter = np.eye(size)
    amounts = np.minimum(matrix, radius / 2)[:, :, None, None]
    columns = matrix[:, None, None] + amounts * (letter[None] - letter[:, None])
    rows, scores = nearby.best(log_odds)
    changes = space.log_odds(columns) - log_odds[:, None, None]
    gains = _gains(nearby.letters, rows, nearby.weights[rows], scores, changes).ravel()
    columns, positions = columns.reshape(-1, size), np.arange(width).repeat(size**2)
    bits = space.bits(matrix)
    added = space.bits(columns) - bits[positions]
    usable = (positions[:, None] < positions) & (added[:, None] + added >= space.floor - bits.sum())
    pair = list(divmod(np.where(usable, gains[:, None] + gains, -np.inf).argmax(), len(gains)))
    moved = matrix.copy()
    moved[positions[pair]] = columns[pair]
    gain = nearby.score(space.log_odds(moved)) - nearby.weights[rows] @ np.maximum(scores, 0)
    return moved if gain > 1e-6 and space.allows(moved) else None


def _gains(letters: Array, rows: Array, weights: Array, scores: Array, changes: Array) -> Array:
    """Give the change in Equation 4 by position, giving letter and receiving letter."""
    own = np.arange(changes.shape[1])
    # By a word's letter: what it gains from each giver, or, from itself, loses to any other.
    shifts = changes[:, own, own[:, None], own[:, None]]
    shifts[:, own, own] = changes[:, own, (own == 0).astype(int), own]
    sums = np.zeros(shifts.shape)
    _add_shifted(letters, rows, weights, scores, shifts.copy(), shifts.max(axis=2), sums)
    gains = sums.swapaxes(1, 2) + sums[:, own, own, None]
    gains[:, own, own] = 0
    return gains


@kernel
def _add_shifted(
    letters: Array,
    rows: Array,
    weights: Array,
    scores: Array,
    shifts: Array,
    most: Array,
    sums: Array,
) -> None:
    width, size, _ = shifts.shape
    for at, row in enumerate(rows):
        score, weight = scores[at], weights[at]
        before = max(score, 0.0)
        for position in range(width):
            letter = letters[np.uint64(row), position]
            if score <= 0 and score + most[position, letter] <= 0:
                continue
            for giver in range(size):
                after = max(score + shifts[position, letter, giver], 0.0)
                sums[position, letter, giver] += weight * (after - before)


def support(matrix: Array, words: Words, space: Space) -> float:
    """Give Equation 4 for sites that are rare beforehand: the log likelihood ratio of a mixture.

    As published it counts every word that scores above zero. Nearly all are chance matches, whose
    noise can outweigh a real motif.
    """
    if not space.allows(matrix):  # even one word of common letters may have too few bits
        return -np.inf
    middle = SURE_SHARE * space.floor
    nearby = words.near(space.log_odds(matrix), middle - _NEGLIGIBLE_BITS)
    rows, odds, both = nearby.odds(space.log_odds(matrix), middle)
    return float(nearby.weights[rows] @ (odds / both * np.log2(1 + both)))


def settled(matrix: Array, words: Words, space: Space, rounds: int) -> Array:
    """Re-estimate from the letters of likely sites in the foreground, less those in the background."""
    for _ in range(rounds):
        middle = SURE_SHARE * max(space.floor, space.bits(matrix).sum())
        nearby = words.near(space.log_odds(matrix + 0.03), middle - 3)
        for _ in range(4):
            rows, odds, both = nearby.odds(space.log_odds(matrix), middle)
            weights = nearby.weights[rows] * odds / (1 + both)
            counts = _excess(nearby.letters, rows, weights, matrix.shape[1])
            counts += _PSEUDOCOUNT * space.composition
            matrix = space.sharpened(
                matrix + _STEP * (counts / counts.sum(axis=1)[:, None] - matrix)
            )
    return matrix


@kernel
def _excess(letters: Array, rows: Array, weights: Array, size: int) -> Array:
    counts = np.zeros((letters.shape[1], size))
    for at, row in enumerate(rows):
        for position in range(letters.shape[1]):
            counts[position, letters[row, position]] += weights[at]
    return np.maximum(counts, 0)


def distinct_share(matrix: Array, letters: Array, space: Space) -> float:
    """Give the share of its support in these letters that is left if overlapping sites count as one.

    Words do not know their neighbours, so a repeat or an off-centre palindrome counts twice.
    """
    scores = Scorer(MarkovModel.pwm(matrix), space.composition).score_windows(letters)
    middle = SURE_SHARE * space.floor
    places = np.unique(np.flatnonzero(scores > middle - _NEGLIGIBLE_BITS) // 2)
    odds = np.exp2(scores[places] - middle, dtype=float).sum(axis=1)
    runs = np.cumsum(np.diff(places, prepend=0) >= len(matrix))
    return float((np.log1p(np.bincount(runs, odds)).sum() + 1) / (np.log1p(odds).sum() + 1))


def jumps(matrix: Array, words: Words, space: Space) -> list[Array]:
    """Go where settling cannot: to a shifted frame or, from a palindrome, to one strand's word."""
    padded = np.vstack([[space.composition] * 2, matrix, [space.composition] * 2])
    moved = [padded[start : start + len(matrix)] for start in (0, 1, 3, 4)]
    nearby = words.near(space.log_odds(matrix), SURE_SHARE * space.floor)
    if len(nearby.weights):
        commonest = nearby.letters[nearby.weights.argmax()]
        moved.append((matrix + np.eye(matrix.shape[1])[commonest]) / 2)
    return moved
