"""Branch and bound over the matrices made of column types.

Every word that such a matrix matches has the same score, so Equation 4 is that score times the
words' weight. Choosing a column strips the first letter from the words that remain, and merges
those that then agree: foreground cancels against background, and the bound tightens.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from epibind.analysis.contrast.matrices import TOLERANCE, Space
from epibind.analysis.contrast.words import LETTER_BITS, Words
from epibind.runtime.jit import Array, kernel

_HEAD_START = 0.03
"""The first branches are the dearest, so they may run ahead by this share of all the steps."""


class Optimum(NamedTuple):
    matrix: Array | None
    """None if no matrix scores above zero."""
    score: float
    exhaustive: bool


def best_typed_matrix(
    words: Words, space: Space, steps: float = np.inf, hint: Array | None = None
) -> Optimum:
    """Search until done, or until behind the pace that would finish within `steps`.

    The types that agree with a `hint` are searched first, which sets a high bar early.
    """
    types = space.column_types
    members, gains, bits = types > 0, space.log_odds(types).max(axis=1), space.bits(types)
    anything = np.ones((words.width, len(types)), bool)
    branches = []
    if hint is not None:
        likely = hint >= np.minimum(0.15, hint.max(axis=1, keepdims=True))
        branches.append(members.T[hint.argmax(axis=1)] & (likely @ types.T > 0.7))
    for first in product(np.eye(len(types), dtype=bool), repeat=2):
        branches.append(np.vstack([*first, anything[2:]]))
    owners = np.zeros(len(words.codes), np.int32) if words.owners is None else words.owners
    entries = words.codes, owners, words.weights, words.owners is None
    chosen, score, spare = np.full(words.width, -1), 0.0, steps * _HEAD_START
    for allowed in branches:
        spare += steps / len(branches)
        score, taken = _descend(
            *entries, members, gains, bits, allowed, space.floor, spare, score, chosen
        )
        if (spare := spare - taken) < 0:
            break
    return Optimum(types[chosen] if chosen[0] >= 0 else None, score, spare >= 0)


@kernel
def _descend(
    all_codes: Array,
    all_owners: Array,
    all_weights: Array,
    additive: bool,
    members: Array,
    gains: Array,
    bits: Array,
    allowed: Array,
    floor: float,
    steps: float,
    best: float,
    chosen: Array,
) -> tuple[float, int]:
    """Give the best score, whose types go into `chosen`, and the steps taken.

    Each depth's words lie on one stack, and `edges` parts them by first letter.
    """
    width, size, u = len(allowed), members.shape[1], np.uint64
    room = len(all_codes) * (width + 1)  # only the pages that are reached take memory
    codes, owners, weights = np.empty(room, np.int64), np.empty(room, np.int32), np.empty(room)
    for at in range(len(all_codes)):
        codes[at], owners[at], weights[at] = all_codes[at], all_owners[at], all_weights[at]
    edges, hopes = np.zeros((width + 1, size + 1), np.int64), np.zeros((width, size))
    path, heads, ends = np.full(width, -1), np.zeros(size, np.int64), np.zeros(size, np.int64)
    scores, sums = np.zeros(width + 1), np.zeros(width + 1)
    most_gain, most_bits = max(gains), max(bits)
    depth, taken, edges[0, size] = 0, 0, len(all_codes)
    while depth >= 0 and taken <= steps:
        left = width - 1 - depth
        shift, top = LETTER_BITS * left, edges[depth, size]
        if path[depth] < 0:  # just arrived
            at = edges[depth, 0]
            for letter in range(size):
                hope = 0.0
                while at < top and codes[u(at)] >> shift == letter:
                    hope += max(weights[u(at)], 0.0)
                    at += 1
                edges[depth, letter + 1], hopes[depth, letter] = at, hope
        path[depth] += 1
        kind = path[depth]
        if kind == len(members):
            path[depth] = -1
            depth -= 1
            continue
        score, information = scores[depth] + gains[kind], sums[depth] + bits[kind]
        if not allowed[depth, kind] or information + left * most_bits < floor - TOLERANCE:
            continue
        hope, lists = 0.0, 0
        for letter in range(size):
            if members[kind, letter]:
                hope += hopes[depth, letter]
                heads[lists], ends[lists] = edges[depth, letter], edges[depth, letter + 1]
                lists += heads[lists] < ends[lists]
        if hope * (score + left * most_gain) <= best:
            continue

        end, mask = top, (1 << shift) - 1  # merge the sorted lists of the type's letters
        if additive and lists == 2:  # the usual case, without a branch that cannot be predicted
            one, two = heads[0], heads[1]
            while one < ends[0] and two < ends[1]:
                code, rival = codes[u(one)] & mask, codes[u(two)] & mask
                codes[u(end)], owners[u(end)] = min(code, rival), 0
                weights[u(end)] = (code <= rival) * weights[u(one)] + (rival <= code) * weights[
                    u(two)
                ]
                one, two, end = one + (code <= rival), two + (rival <= code), end + 1
            heads[0], ends[0], lists = (one, ends[0], 1) if one < ends[0] else (two, ends[1], 1)
        if additive and lists == 1:
            for at in range(heads[0], ends[0]):
                codes[u(end)], owners[u(end)] = codes[u(at)] & mask, 0
                weights[u(end)] = weights[u(at)]
                end += 1
            lists = 0
        while lists:
            least = 0
            for other in range(1, lists):
                one, two = heads[other], heads[least]
                if (codes[one] & mask, owners[one]) < (codes[two] & mask, owners[two]):
                    least = other
            at = heads[least]
            if end == top or codes[end - 1] != codes[at] & mask or owners[end - 1] != owners[at]:
                codes[end], owners[end], weights[end] = codes[at] & mask, owners[at], weights[at]
                end += 1
            elif additive:
                weights[end - 1] += weights[at]
            heads[least] += 1
            if heads[least] == ends[least]:
                lists -= 1
                heads[least], ends[least] = heads[lists], ends[lists]
        taken += end - top + 1
        if left:
            depth += 1
            edges[depth, 0], edges[depth, size] = top, end
            scores[depth], sums[depth] = score, information
        else:
            total = 0.0
            for at in range(top, end):
                total += score * weights[at]
            if total > best:
                best = total
                for position in range(width):
                    chosen[position] = path[position]
    return best, taken
