"""The sequence around variants or CpGs, before and after the change."""

from typing import NamedTuple

import numpy as np
import polars as pl

from epibind.genome.alphabet import METHYL, UNMETHYLATED, H, M, decode_stretches
from epibind.genome.sequences import Sequences
from epibind.genome.source import Genome, fetch_windows
from epibind.runtime.jit import Array, kernel

LONGEST_ALLELE = 1000


class Edits(NamedTuple):
    before: Sequences
    after: Sequences
    kept_left: Array
    """How many letters at the start of each pair are the same."""
    kept_right: Array

    def near(self, width: int) -> tuple[Sequences, Sequences, Array]:
        """Both cut down to the windows that touch a change, and where the cuts start."""
        rows, first = np.arange(len(self.before)), self.kept_left - width + 1
        before, after = (
            part.crop(rows, first, part.lengths - self.kept_right + width - 1)
            for part in (self.before, self.after)
        )
        return before, after, first


def with_context(genome: Genome, variants: pl.DataFrame, flank: int) -> pl.DataFrame:
    """Add the genome's text: `left`, `here` (from start to end) and `right`."""
    start, end = pl.col("start"), pl.col("end")
    windows = variants.select(
        "chrom", start=start - flank, end=end.clip(None, start + LONGEST_ALLELE) + flank
    )
    fetched = fetch_windows(genome, windows)
    forward, inner = np.zeros(len(fetched), bool), fetched.lengths - 2 * flank
    spans = {"left": (0, flank), "here": (flank, inner), "right": (flank + inner, flank)}
    return variants.with_columns(
        decode_stretches(
            fetched.letters, fetched.starts + at, np.zeros_like(inner) + size, forward
        ).alias(name)
        for name, (at, size) in spans.items()
    )


def unmarked(text: pl.Expr) -> pl.Expr:
    return text.str.replace_many(["M", "H"], ["C", "G"])


def allele_edits(variants: pl.DataFrame, flank: int, methylated: bool) -> Edits:
    """A CpG keeps its methylation only if the allele leaves both of its letters side by side."""
    before, after = (
        Sequences.from_text(
            variants.select(pl.concat_str("left", middle, "right")).to_series(), METHYL
        )
        for middle in ("here", "alt")
    )
    left, right = _carry_marks(before.letters, before.bounds, after.letters, after.bounds, flank)
    if not methylated:
        before, after = before.unmethylated(), after.unmethylated()
    return Edits(before, after, left, right)


def methylation_edits(cpgs: pl.DataFrame, flank: int) -> Edits:
    """From CG to MH, whatever the CpG reads now."""
    before, after = (
        Sequences.from_text(
            cpgs.select(pl.concat_str("left", pl.lit(middle), "right")).to_series(), METHYL
        )
        for middle in ("CG", "MH")
    )
    return Edits(before, after, np.full(len(cpgs), flank), np.full(len(cpgs), flank))


@kernel
def _carry_marks(
    before: Array, before_bounds: Array, after: Array, after_bounds: Array, flank: int
) -> tuple[Array, Array]:
    """Give each new sequence the marks that survive, and count the letters alike at each end."""
    count = len(before_bounds) - 1
    lefts, rights = np.empty(count, np.int64), np.empty(count, np.int64)
    for row in range(count):
        old = before[before_bounds[row] : before_bounds[row + 1] - 1]
        new = after[after_bounds[row] : after_bounds[row + 1] - 1]
        room, left, right = min(len(old), len(new)) - flank, flank, flank
        while left < room and UNMETHYLATED[old[left]] == new[left]:
            new[left] = old[left]
            left += 1
        while left + right < room + flank and UNMETHYLATED[old[-1 - right]] == new[-1 - right]:
            new[-1 - right] = old[-1 - right]
            right += 1
        if len(old) == len(new):
            for at in range(left, len(new) - right):
                if UNMETHYLATED[old[at]] == new[at]:
                    new[at] = old[at]
        for at in range(left - 1, len(new) - right + 1):
            if (new[at] == M and new[at + 1] != H) or (new[at] == H and new[at - 1] != M):
                new[at] = UNMETHYLATED[new[at]]
        lefts[row] = left - (new[left - 1] != old[left - 1])
        rights[row] = right - (new[-right] != old[-right])
    return lefts, rights
