"""The sequence around variants or CpGs, before and after the change."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from epibind.genome.alphabet import METHYL, UNMETHYLATED, C, G, H, M
from epibind.genome.methylome import MethylatedGenome
from epibind.genome.sequences import Sequences, encode_levels
from epibind.genome.source import Genome
from epibind.runtime.jit import Array, kernel

LONGEST_ALLELE = 1000

SURROUNDINGS = 250
"""A new CpG takes its level from those within this many bases: about five, outside islands."""

_HALF_SAY = 25
"""A neighbour this far away has half the say in that level of one that is next to it."""


class Edits(NamedTuple):
    before: Sequences
    after: Sequences
    kept_left: Array
    """How many letters at the start of each pair are the same."""
    kept_right: Array

    def near(self, reach: int | Array) -> tuple[Sequences, Sequences, Array]:
        """Cut both down to each change and `reach` letters on either side; also give the starts."""
        rows, first = np.arange(len(self.before)), self.kept_left - reach
        before, after = (
            part.crop(rows, first, part.lengths - self.kept_right + reach)
            for part in (self.before, self.after)
        )
        return before, after, first


def cutoff_of(genome: Genome | None) -> float:
    """Give the level from which a CpG of this genome reads MH."""
    return genome.methylome.cutoff if isinstance(genome, MethylatedGenome) else 0.5


def allele_edits(context: Sequences, flank: int, alleles: Sequences, cutoff: float) -> Edits:
    """Put an allele in place of all but `flank` letters at either end of each sequence.

    A CpG keeps its level while both of its letters stay side by side. A new one takes the level of
    its surroundings, and reads MH from the `cutoff` on; it is unmeasured if they are.
    """
    is_methylated = context.alphabet == METHYL
    before = _with_levels(context) if is_methylated else context
    after = Sequences.blank(alleles.lengths + 2 * flank, before.alphabet, with_levels=is_methylated)
    pair = before.letters, before.bounds, after.letters, after.bounds
    left, right = _splice(*pair, alleles.letters, alleles.bounds, flank)
    if before.level_codes is not None and after.level_codes is not None:
        codes = before.level_codes, after.level_codes
        _carry_levels(*pair, *codes, left, right, flank, encode_levels(np.array([cutoff]))[0])
    return Edits(before, after, left, right)


def methylation_edits(context: Sequences, flank: int) -> Edits:
    """Take the CpG between the flanks from a level of 0 to 1, whatever it has now."""
    context, places, pair = _with_levels(context), context.starts + flank, []
    is_cpg = UNMETHYLATED[context.letters[places]] == C
    places = places[is_cpg]
    for level, (first, second) in enumerate([(C, G), (M, H)]):
        letters, codes = context.letters.copy(), np.array(context.level_codes)
        letters[places], letters[places + 1] = first, second
        codes[places] = encode_levels(np.array([level]))
        pair.append(Sequences(letters, context.bounds, METHYL, codes))
    return Edits(pair[0], pair[1], np.full(len(context), flank), np.full(len(context), flank))


def _with_levels(sequences: Sequences) -> Sequences:
    """Spell out the levels that the letters stand for. Plain letters say nothing of them."""
    if sequences.level_codes is not None:
        return sequences
    codes = np.zeros(len(sequences.letters), np.uint8)
    if sequences.alphabet == METHYL:
        places, levels = sequences.cpgs()
        codes[places] = encode_levels(levels)
    return replace(sequences, level_codes=codes)


@kernel
def _splice(
    before: Array,
    before_bounds: Array,
    after: Array,
    after_bounds: Array,
    alleles: Array,
    allele_bounds: Array,
    flank: int,
) -> tuple[Array, Array]:
    """Write the new sequences, and count the letters alike at each end, methylation aside."""
    count = len(before_bounds) - 1
    lefts, rights = np.empty(count, np.int64), np.empty(count, np.int64)
    for row in range(count):
        old = before[before_bounds[row] : before_bounds[row + 1] - 1]
        new = after[after_bounds[row] : after_bounds[row + 1] - 1]
        _copy_flanks(old, new, flank)
        for at in range(len(new) - 2 * flank):
            new[flank + at] = alleles[allele_bounds[row] + at]
        room, left, right = min(len(old), len(new)) - flank, flank, flank
        while left < room and UNMETHYLATED[old[left]] == new[left]:
            left += 1
        while left + right < room + flank and UNMETHYLATED[old[-1 - right]] == new[-1 - right]:
            right += 1
        lefts[row], rights[row] = left, right
    return lefts, rights


@kernel
def _copy_flanks(old: Array, new: Array, flank: int) -> None:
    for at in range(flank):
        new[at] = old[at]
    old_end, new_end = old[len(old) - flank :], new[len(new) - flank :]
    for at in range(flank):
        new_end[at] = old_end[at]


@kernel
def _carry_levels(
    before: Array,
    before_bounds: Array,
    after: Array,
    after_bounds: Array,
    before_codes: Array,
    after_codes: Array,
    lefts: Array,
    rights: Array,
    flank: int,
    methylated_code: int,
) -> None:
    """Give the new sequences' CpGs their marks and levels. A changed mark counts as a change."""
    for row in range(len(lefts)):
        old_span = slice(before_bounds[row], before_bounds[row + 1] - 1)
        new_span = slice(after_bounds[row], after_bounds[row + 1] - 1)
        old, old_codes = before[old_span], before_codes[old_span]
        new, new_codes = after[new_span], after_codes[new_span]
        left, right, end, shift = lefts[row], rights[row], len(new) - flank, len(old) - len(new)
        _copy_flanks(old_codes, new_codes, flank)
        new_codes[flank - 1] = 0
        if new[flank - 1] == M:
            new[flank - 1] = C
        if new[end] == H:
            new[end] = G
        for at in range(flank - 1, end):
            if not _is_cpg(new, at):
                continue
            source = -1
            if (at < left or shift == 0) and _is_cpg(old, at):
                source = at
            elif at + 1 >= len(new) - right and _is_cpg(old, at + shift):
                source = at + shift
            if source >= 0:
                new[at], new[at + 1], new_codes[at] = (
                    old[source],
                    old[source + 1],
                    old_codes[source],
                )
            else:
                new_codes[at] = _surrounding_code(old_codes, min(at, len(old) - flank))
                if new_codes[at] >= methylated_code:
                    new[at], new[at + 1] = M, H
        lefts[row] = left - (new[left - 1] != old[left - 1])
        rights[row] = right - (new[-right] != old[-right])


@kernel
def _is_cpg(letters: Array, at: int) -> bool:
    return UNMETHYLATED[letters[at]] == C and UNMETHYLATED[letters[at + 1]] == G


@kernel
def _surrounding_code(codes: Array, place: int) -> int:
    """Average the codes of measured neighbours, which are linear in their levels; 0 if none is."""
    total = weights = 0.0
    for at in range(max(place - SURROUNDINGS, 0), min(place + SURROUNDINGS + 1, len(codes))):
        if codes[at]:
            weight = 1 / (_HALF_SAY + abs(at - place))
            total, weights = total + weight * codes[at], weights + weight
    return round(total / weights) if weights else 0
