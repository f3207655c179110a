"""Starting points: the words that most set bound sequences apart."""

import numpy as np

from epibind.analysis.discovery.examples import TwoSets
from epibind.genome.alphabet import N, reverse_complement
from epibind.runtime.jit import Array, kernel

WORD = 7
"""Most cores are about this long, and such a word still recurs in a few hundred peaks."""

_MAX_SHIFT = 2
"""Words that are this near, with one mismatch, grow into the same PWM."""

_SUMMIT_REACH = 50
"""Nearly all directly bound sites lie this close to their summit."""


def enriched_words(sets: TwoSets, count: int) -> list[Array]:
    """List the best words, none of which nearly repeats a better one on either strand.

    A word may stand out near the summits, or anywhere.
    """
    excess = np.maximum(_excess(sets, _SUMMIT_REACH), _excess(sets, None))
    kept: list[Array] = []
    for code in np.argsort(-excess, kind="stable")[: 50 * count]:
        word = (code >> 2 * np.arange(WORD)[::-1] & 3).astype(np.uint8)
        forms = (word, reverse_complement(word))
        if not any(_alike(form, other) for other in kept for form in forms):
            kept.append(word)
        if len(kept) == count:
            break
    return kept


def _excess(sets: TwoSets, reach: int | None) -> Array:
    """Give for each word by how many standard errors it is commoner in the peaks."""
    counts, letters = [], []
    for part in sets:
        sequences = (part.around_anchors(reach) if reach else part).sequences
        counts.append(_count_words(sequences.letters, sequences.bounds))
        letters.append(len(sequences.letters))
    ratio = letters[0] / letters[1]
    # The square root evens out the noise of counts, so that rare words do not win by chance.
    return 2 * (np.sqrt(counts[0] + 0.5) - np.sqrt(ratio * counts[1] + 0.5)) / np.sqrt(1 + ratio)


def _alike(word: Array, other: Array) -> bool:
    for shift in range(-_MAX_SHIFT, _MAX_SHIFT + 1):
        first, end = max(shift, 0), WORD + min(shift, 0)
        if np.count_nonzero(word[first:end] != other[first - shift : end - shift]) < 2:
            return True
    return False


@kernel
def _count_words(letters: Array, bounds: Array) -> Array:
    """Count the sequences that hold each word or its reverse complement."""
    counts = np.zeros(4**WORD, np.int64)
    last_seen = np.full(4**WORD, -1)
    for row in range(len(bounds) - 1):
        forward = reverse = run = 0
        for letter in letters[bounds[row] : bounds[row + 1]]:
            run = 0 if letter == N else run + 1
            plain = int(letter & 3)
            forward = (forward << 2 | plain) & (4**WORD - 1)
            reverse = reverse >> 2 | (3 - plain) << 2 * (WORD - 1)
            code = min(forward, reverse)
            if run >= WORD and last_seen[code] != row:
                last_seen[code] = row
                counts[code] += 1
    return counts
