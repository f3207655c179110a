"""Starting points: the words that most set bound sequences apart."""

from functools import partial, reduce

import numpy as np

from epibind.analysis.discovery.examples import Examples
from epibind.genome.alphabet import UNMETHYLATED, N, reverse_complement
from epibind.runtime.jit import Array, kernel
from epibind.runtime.parallel import ordered_map

WORD = 7
_MAX_SHIFT = 2


def enriched_words(views: list[tuple[list[Examples], int | None]], count: int) -> list[Array]:
    """The best words in any view, none of which nearly repeats a better one on either strand.

    A view is blocks of examples, and how far from their anchors to look.
    """
    excess = np.max([_excess(*view) for view in views], axis=0)
    kept: list[Array] = []
    for code in np.argsort(-excess, kind="stable")[: 50 * count]:
        word = (code >> 2 * np.arange(WORD)[::-1] & 3).astype(np.uint8)
        forms = (word, reverse_complement(word))
        if not any(_alike(form, other) for other in kept for form in forms):
            kept.append(word)
        if len(kept) == count:
            break
    return kept


def _excess(blocks: list[Examples], reach: int | None) -> Array:
    """For each word, by how many standard errors it is commoner in bound sequences."""
    bound, unbound = reduce(np.add, ordered_map(partial(_weigh_block, reach), blocks)).T
    unbound *= sum(b.bound.sum() for b in blocks) / sum(b.unbound.sum() for b in blocks)
    return (bound - unbound) / np.sqrt(bound + unbound + 1)


def _weigh_block(reach: int | None, block: Examples) -> Array:
    sequences = (block.around_anchors(reach) if reach else block).sequences
    weights = np.column_stack([block.bound, block.unbound])
    return _weigh_words(sequences.letters, sequences.bounds, weights)


@kernel
def _alike(word: Array, other: Array) -> bool:
    for shift in range(-_MAX_SHIFT, _MAX_SHIFT + 1):
        mismatches = 0
        for at in range(max(shift, 0), WORD + min(shift, 0)):
            mismatches += word[at] != other[at - shift]
        if mismatches < 2:
            return True
    return False


@kernel
def _weigh_words(letters: Array, bounds: Array, weights: Array) -> Array:
    """Sum the weights of the sequences that hold each word or its reverse complement."""
    sums = np.zeros((4**WORD, 2))
    last_seen = np.full(4**WORD, -1)
    for row in range(len(bounds) - 1):
        forward = reverse = run = 0
        for letter in letters[bounds[row] : bounds[row + 1]]:
            run = 0 if letter == N else run + 1
            plain = UNMETHYLATED[letter] & 3
            forward = (forward * 4 + plain) % 4**WORD
            reverse = reverse // 4 + (3 - plain) * 4 ** (WORD - 1)
            code = min(forward, reverse)
            if run >= WORD and last_seen[code] != row:
                last_seen[code] = row
                sums[code, 0] += weights[row, 0]
                sums[code, 1] += weights[row, 1]
    return sums
