"""Rescore hits against a first-order Markov chain of the sequence around each."""

import numpy as np

from epibind.genome.alphabet import UNMETHYLATED, N
from epibind.runtime.jit import Array, kernel

REACH = 250


@kernel
def local_corrections(
    letters: Array, bounds: Array, rows: Array, starts: Array, widths: Array, frequencies: Array
) -> Array:
    """The bits to add to scores against `frequencies`. The chain counts both strands."""
    corrections = np.empty(len(starts))
    pairs, singles = np.empty((N + 1, N + 1)), np.empty(4)
    for hit, row in enumerate(rows):
        centre = starts[hit] + widths[hit] // 2
        around = letters[max(centre - REACH, bounds[row]) : min(centre + REACH, bounds[row + 1])]
        pairs[:] = 0.5  # with its mirror image, one pseudocount
        for at in range(len(around) - 1):
            pairs[UNMETHYLATED[around[at]], UNMETHYLATED[around[at + 1]]] += 1
        for letter in range(4):
            singles[letter] = sum(pairs[letter, :4]) + sum(pairs[:4, 3 - letter])
        site = letters[starts[hit] : starts[hit] + widths[hit]]
        before = UNMETHYLATED[site[0]]
        ratio = frequencies[before] * sum(singles) / singles[before]
        for letter in site[1:]:
            plain = UNMETHYLATED[letter]
            ratio *= (
                frequencies[plain]
                * singles[before]
                / (pairs[before, plain] + pairs[3 - plain, 3 - before])
            )
            before = plain
        corrections[hit] = np.log2(ratio)
    return corrections
