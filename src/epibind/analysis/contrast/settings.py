"""The choices that a user can make about a contrast."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

from epibind.runtime.errors import OptionError, require_range
from epibind.runtime.options import Range

NARROWEST, WIDEST = 6, 16
TYPICAL_BITS = 1.35
"""Per column, the mean of the vertebrate motifs in TRANSFAC, according to the paper."""

_FLOORED_COLUMNS = (8, 12)
"""Fewer bits match anywhere, and few real motifs have more informative columns."""


@dataclass(frozen=True)
class ContrastSettings:
    """How the sets are compared.

    Args:
        width: A width from 6 to 16, or several to choose from, such as 8-12.
        bits: The least information per column; by default 1.35 at widths 8 to 12.
        max_motifs: How many motifs to list, significant or not.
        sites: Count any number of sites in a sequence, or at most one.
        exhaustive: Never bound the search. Beyond width 10 this can take hours.
        match: Count and report only the part of the background that matches the foreground in GC
            content, or in GC and CpG content. The tests allow for both in any case.
        keep_duplicates: Keep sequences that nearly repeat an earlier one, and shared peaks.
        p_value: Call a motif significant if its p-value is at most this.
        seed: The same seed gives the same result.
    """

    width: int | str | Iterable[int] = "8,10,12"
    bits: Annotated[float, Range(0.5, 2)] | None = None
    max_motifs: Annotated[int, Range(1, 100)] = 3
    sites: Literal["any", "one"] = "any"
    exhaustive: bool = False
    match: Literal["gc", "gc-cpg"] | None = None
    keep_duplicates: bool = False
    p_value: Annotated[float, Range(0, 1)] = 0.01
    seed: Annotated[int, Range(0)] = 0

    def __post_init__(self) -> None:
        for width in self.widths:
            require_range("width", width, NARROWEST, WIDEST)

    @cached_property
    def widths(self) -> tuple[int, ...]:
        given = self.width
        widths = set(given) if isinstance(given, Iterable) and not isinstance(given, str) else set()
        for part in [] if widths else str(given).split(","):
            if not (ends := re.fullmatch(r"\s*(\d\d?)\s*(?:(?:-|:|\.\.)\s*(\d\d?))?\s*", part)):
                raise OptionError(f"width must be like 10, 8-12 or 8,10,12, not {given!r}.")
            low, high = sorted(map(int, (ends[1], ends[2] or ends[1])))
            widths.update(range(low, high + 1))
        return tuple(sorted(widths))

    def floor(self, width: int) -> float:
        """Give the least bits of a matrix. By default a wide one may have uninformative columns."""
        if self.bits is not None:
            return self.bits * width
        return TYPICAL_BITS * min(max(width, _FLOORED_COLUMNS[0]), _FLOORED_COLUMNS[1])
