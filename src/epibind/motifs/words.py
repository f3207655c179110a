"""A plain PWM as deficits, the bits by which each letter falls short of its position's best."""

import numpy as np

from epibind.motifs.scoring import Scorer
from epibind.runtime.jit import Array, kernel


def is_plain_pwm(scorer: Scorer) -> bool:
    return scorer.odds.shape[1:] == (1, 1, 4) and scorer.cpg_bits is None


def pwm_bits(scorer: Scorer) -> Array:
    return np.log2(scorer.odds[:, 0, 0])


def deficits_of(bits: Array) -> Array:
    return bits.max(axis=-1, keepdims=True) - bits


@kernel
def words_within(deficits: Array, limit: float, frequencies: Array) -> tuple[Array, Array, Array]:
    """The code, deficit and probability of every word that falls short by at most `limit`.

    Codes are valid for up to 31 letters.
    """
    codes, sums, chances = np.empty(1, np.int64), np.empty(1), np.empty(1)
    codes[0], sums[0], chances[0] = 0, 0.0, 1.0
    for column in deficits:
        room = 4 * len(codes) + 1
        next_codes, next_sums, next_chances = (
            np.empty(room, np.int64),
            np.empty(room),
            np.empty(room),
        )
        count = 0
        for word in range(len(codes)):
            for letter in range(4):
                next_codes[count] = 4 * codes[word] + letter
                next_sums[count] = sums[word] + column[letter]
                next_chances[count] = chances[word] * frequencies[letter]
                count += next_sums[count] <= limit
        codes, sums, chances = next_codes[:count], next_sums[:count], next_chances[:count]
    return codes, sums, chances


@kernel
def mass_within(steps: Array, weights: Array, bins: int) -> Array:
    """The weight of the words whose whole-number deficit is at most 0, 1, ... `bins` - 1."""
    mass, before = np.empty(bins), np.empty(bins)
    mass[:] = 1
    for column in steps:
        before, mass = mass, before
        mass[:] = 0
        for letter in range(4):
            shifted, weight = mass[column[letter] :], weights[letter]
            for at in range(len(shifted)):
                shifted[at] += weight * before[at]
    return mass
