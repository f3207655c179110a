"""A scan as users ask for it: by p-value or E-score, or for each motif's best sites."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from epibind.genome.alphabet import METHYL
from epibind.motifs.background import Background
from epibind.motifs.motif import Motif
from epibind.motifs.scanning.pbm import EScores
from epibind.motifs.scanning.q_values import HitQValues
from epibind.motifs.scanning.scanner import Scanner
from epibind.motifs.scanning.territory import Territory
from epibind.runtime.errors import OptionError, require_range
from epibind.runtime.parallel import workers
from epibind.runtime.results import Result

DEFAULT_P_VALUE = 1e-4
MOST_TOP_SITES = 2_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Scan(Result, package="scan"):
    """Hits, which are found as they are asked for."""

    motifs: Sequence[Motif] | EScores
    territory: Territory
    background: Background
    p_value: float | None = None
    e_score: float = 0.4
    top: int | None = None
    local_background: bool = False
    q_values: bool = False
    threads: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        count = 1 if isinstance(self.motifs, EScores) else len(self.motifs)
        require_range("top", self.top, 1, MOST_TOP_SITES // count)
        if isinstance(self.motifs, EScores) and (self.p_value or self.local_background):
            raise OptionError(
                "8-mers are chosen by --e-score, not --p-value or --local-background."
            )

    def batches(self) -> Iterator[pl.DataFrame]:
        """Yield the hits in sorted order, in bounded memory."""
        with workers(self.threads, scheduler=self.scheduler):
            hits = self._hits()
            if self.q_values:
                hits = map(HitQValues(self._hits(), self._windows()).added_to, hits)
            yield from hits

    def batches_for(self, kind: str) -> Iterator[pl.DataFrame]:
        """Yield the hits in the form that is quickest to write as this kind of table."""
        if kind != "parquet" or self.top or self.q_values:
            return self.batches()
        return self._batches_of(self._scanner, enums=True)

    @cached_property
    def table(self) -> pl.DataFrame:
        """All hits at once."""
        return pl.concat(self.batches())

    @property
    def unreachable(self) -> dict[str, float]:
        """The motifs too short to reach the p-value, each with the best that it can reach."""
        return {} if self._adaptive else self._scanner.unreachable

    def summary(self) -> dict[str, Any]:
        by_p_value = not (self._adaptive or isinstance(self.motifs, EScores))
        return {
            "background": self.background.summary(),
            "local_background": self.local_background,
            "p_value": (self.p_value or DEFAULT_P_VALUE) if by_p_value else None,
            "top": self.top,
            "unreachable": self.unreachable,
        }

    def __repr__(self) -> str:
        return f"<Scan of {self.territory.size:,} bp: see .table or .batches()>"

    @property
    def _adaptive(self) -> bool:
        return bool(self.top) and self.p_value is None and not isinstance(self.motifs, EScores)

    @cached_property
    def _scanner(self) -> Scanner:
        return self._scanner_at(self.p_value or DEFAULT_P_VALUE)

    def _scanner_at(self, p_value: float) -> Scanner:
        if isinstance(self.motifs, EScores):
            return Scanner.of_pbm(self.motifs, self.background, self.e_score)
        return Scanner.of_motifs(self.motifs, self.background, p_value)

    def _hits(self) -> Iterator[pl.DataFrame]:
        if self.top:
            yield self._top_sites(self.top)
        else:
            yield from self._batches_of(self._scanner)

    def _batches_of(self, scanner: Scanner, enums: bool = False) -> Iterator[pl.DataFrame]:
        levels = self.territory.alphabet == METHYL
        return scanner.batches(self.territory, self.local_background, levels=levels, enums=enums)

    def _windows(self) -> dict[str, int]:
        """Count each motif's windows on both strands."""
        letters, stretches = self.territory.known_letters(), self.territory.stretches
        lengths = stretches["end"] - stretches["start"]
        targets = [self.motifs] if isinstance(self.motifs, EScores) else self.motifs
        return {
            target.label: 2 * max(letters - int(lengths.clip(0, target.width - 1).sum()), 1)
            for target in targets
        }

    def _top_sites(self, count: int) -> pl.DataFrame:
        """Without a given p-value, loosen it until every motif has enough hits."""
        if not self._adaptive:
            return _best_per_name(self._batches_of(self._scanner), count)
        # A local background reorders hits, so it needs many more to choose from.
        p_value = (100 if self.local_background else 2) * count / max(self.territory.size, 1)
        while True:
            scanner = self._scanner_at(min(p_value, 1))
            best = _best_per_name(self._batches_of(scanner), count)
            if p_value >= 1 or len(best) >= count * len(
                {target.label for target in scanner.targets}
            ):
                return best
            p_value *= 10


def _best_per_name(batches: Iterable[pl.DataFrame], count: int) -> pl.DataFrame:
    """Keep the best hits in their order. Of equal scores, the earlier is kept."""
    among_best = pl.col("score").rank("ordinal", descending=True).over("name") <= count
    held: list[pl.DataFrame] = []
    for batch in batches:
        held.append(batch)
        if sum(map(len, held)) > 2 * len(held[0]) + 200_000:
            held = [pl.concat(held).filter(among_best).with_columns(_compacted_sites())]
    return pl.concat(held).filter(among_best)


def _compacted_sites() -> pl.Expr:
    """Filtered strings would otherwise keep their whole batch's text alive."""
    return pl.col("site").str.to_uppercase()
