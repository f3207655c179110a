"""Where methylation calls come from."""

from collections.abc import Iterator, Mapping
from typing import Protocol

import polars as pl


class CallSource(Protocol):
    """One replicate's calls."""

    @property
    def name(self) -> str: ...

    @property
    def layout(self) -> str: ...

    @property
    def has_depth(self) -> bool: ...

    @property
    def may_repeat(self) -> bool:
        """Whether a cytosine's reads may be spread over several rows."""
        ...

    @property
    def set_aside(self) -> Mapping[str, int]:
        """How many rows the batches have left out, by what they are."""
        ...

    @property
    def may_count_from_one(self) -> bool:
        """Whether only a genome, or calls on both strands, can confirm that it counts from 0."""
        ...

    def batches(self) -> Iterator[pl.DataFrame]:
        """The columns line, chrom, position, strand, methylated and depth.

        The position is the cytosine's, 0-based if the file is what it seems. The strand is 1, -1
        or, if not given, 0. Without read counts, depth is 1 and methylated is the level.
        """
        ...
