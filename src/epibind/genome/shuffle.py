"""Exact dinucleotide shuffles (Altschul and Erickson 1985; Kandel et al. 1996)."""

from dataclasses import replace

import numpy as np

from epibind.genome.alphabet import N
from epibind.genome.sequences import Sequences
from epibind.runtime.jit import Array, kernel
from epibind.runtime.parallel import ordered_map


def shuffle_dinucleotides(sequences: Sequences, rng: np.random.Generator) -> Sequences:
    """Draw uniformly from the sequences with the same letter pairs. Each N stays in place.

    MH is a pair like any other, so a shuffle keeps its sequence's methylation level.
    """
    blocks = [block.letters for _, block in sequences.blocks()]
    seeds = rng.integers(1 << 62, size=len(blocks))
    shuffled = ordered_map(_shuffle_block, zip(blocks, seeds, strict=True))
    return replace(sequences, letters=np.concatenate(list(shuffled)), level_codes=None)


def _shuffle_block(partition: tuple[Array, int]) -> Array:
    letters, seed = partition
    return _shuffle_runs(letters, np.random.default_rng(seed))


@kernel
def _shuffle_runs(letters: Array, rng: np.random.Generator) -> Array:
    shuffled = letters.copy()
    successors = np.empty((N, len(letters)), np.uint8)
    start = 0
    for end in range(len(letters)):
        if letters[end] == N:
            if end - start > 3:
                _random_euler_path(shuffled[start:end], successors, rng)
            start = end + 1
    return shuffled


@kernel
def _random_euler_path(run: Array, successors: Array, rng: np.random.Generator) -> None:
    unused = np.zeros(N, np.int64)
    for at in range(len(run) - 1):
        successors[run[at], unused[run[at]]] = run[at + 1]
        unused[run[at]] += 1

    # Each letter's last exit must lead on to the final letter, or the walk would strand pairs.
    # Wilson's algorithm draws such a tree of exits uniformly.
    exits = np.zeros(N, np.int64)
    in_tree = np.zeros(N, np.bool_)
    in_tree[run[-1]] = True
    for first in range(N):
        letter = first
        while unused[first] and not in_tree[letter]:
            exits[letter] = int(rng.random() * unused[letter])
            letter = successors[letter, exits[letter]]
        letter = first
        while unused[first] and not in_tree[letter]:
            in_tree[letter] = True
            letter = successors[letter, exits[letter]]
    for letter in range(N):
        if unused[letter] and letter != run[-1]:  # slot 0 keeps the last exit
            row = successors[letter]
            row[0], row[exits[letter]] = row[exits[letter]], row[0]

    for at in range(1, len(run)):
        letter = run[at - 1]
        kept = 0 if letter == run[-1] else 1
        unused[letter] -= 1
        last = unused[letter]
        slot = min(last, kept + int(rng.random() * (last + 1 - kept)))
        run[at] = successors[letter, slot]
        successors[letter, slot] = successors[letter, last]
