"""The matrices that may be searched: those with enough information against a base composition."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from epibind.genome.alphabet import UNMETHYLATED
from epibind.motifs.motif import column_bits, plain_frequencies
from epibind.runtime.jit import Array, kernel

LEAST_PROBABILITY = 1e-10
TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Space:
    composition: Array
    """The pooled letter frequencies of both strands."""
    floor: float
    """The least bits of a whole matrix. Methylation adds none, or a rare M would pay for all."""

    def log_odds(self, matrix: Array) -> Array:
        return np.log2(np.maximum(matrix, LEAST_PROBABILITY) / self.composition)

    def bits(self, columns: Array) -> Array:
        return column_bits(plain_frequencies(columns), self._plain)

    def allows(self, matrix: Array) -> bool:
        return bool(self.bits(matrix).sum() >= self.floor - TOLERANCE)

    def sharpened(self, matrix: Array) -> Array:
        """With its odds raised to the least power that reaches the floor."""
        return _sharpened(matrix, self._plain, self.floor)

    @cached_property
    def column_types(self) -> Array:
        """Any letter, two or one, in the proportions of the composition. Least informative first.

        These are blind to methylation; six letters add each of C, G, M and H alone.
        """
        size = len(self.composition)
        groups = [group for count in (4, 2, 1) for group in combinations(range(4), count)]
        members = [np.isin(UNMETHYLATED[:size], group) for group in groups]
        columns = np.vstack([members, np.eye(size)[[1, 2, 4, 5] if size > 4 else []]])
        columns = columns * self.composition
        return columns / columns.sum(axis=1, keepdims=True)

    @cached_property
    def _plain(self) -> Array:
        return plain_frequencies(self.composition[None])[0]


@kernel
def _sharpened(matrix: Array, plain: Array, floor: float) -> Array:
    width, size = matrix.shape
    pooled, odds, raised = np.zeros((width, 4)), np.zeros((width, 4)), np.zeros((width, 4))
    for position in range(width):
        for letter in range(size):
            pooled[position, UNMETHYLATED[letter]] += matrix[position, letter]
        for letter in range(4):
            share = max(pooled[position, letter], LEAST_PROBABILITY)
            odds[position, letter] = np.log2(share / plain[letter])
    low, high, power = 1.0, np.inf, 1.0
    for _ in range(30):
        bits = 0.0
        for position in range(width):
            top, total, mean = max(odds[position]), 0.0, 0.0
            for letter in range(4):
                lift = power * (odds[position, letter] - top)
                raised[position, letter] = plain[letter] * np.exp2(lift)
                total += raised[position, letter]
                mean += raised[position, letter] * lift
            bits += mean / total - np.log2(total)
            for letter in range(4):
                raised[position, letter] /= total * max(pooled[position, letter], 1e-300)
        if bits >= floor and (power == 1 or bits < floor + 0.02):
            break
        low, high = (power, high) if bits < floor else (low, power)
        power = min((low + high) / 2, 1.5 * low)
    sharpened = matrix.copy()
    for position in range(width):
        for letter in range(size):
            sharpened[position, letter] *= raised[position, UNMETHYLATED[letter]]
    return sharpened
