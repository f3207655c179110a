"""Whether a factor minds the methylation of its site, or merely binds in unmethylated regions.

Each site is its own control: the CpGs in the motif's core are compared with those just beside
it. Whatever sets the whole region's methylation cancels out. The same comparison at unbound
matches then takes out what the motif's sequence does to methylation on its own.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from epibind.genome.alphabet import H, M, cpg_starts
from epibind.genome.methylome import MethylatedGenome
from epibind.genome.regions import Regions
from epibind.motifs.scoring import Scorer
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.stats.estimates import Estimate, log_odds_ratio, mean_estimate
from epibind.stats.folds import evenly_spaced

FLANK = 50
GAP = 3
"""Bases between the core and its flanks; a protein reads slightly past its core."""

LEAST_SITES = 10
LEAST_RATIO = 1.5
"""A smaller odds ratio, either way, is not called an effect."""

RULED_OUT_RATIO = 3.0
"""To say that there is no effect, the interval must exclude this odds ratio either way."""

P_VALUE = 0.01
_MOST_UNBOUND = 50_000


@dataclass(frozen=True, eq=False)
class Matches:
    """Windows of some regions, found without regard to their methylation."""

    regions: Regions
    rows: Array
    starts: Array
    reverse: Array
    width: int

    @classmethod
    def scan(cls, regions: Regions, scorer: Scorer, least_score: float) -> Self:
        sequences = regions.sequences
        places, reverse = scorer.matches(sequences, least_score)
        # A palindrome matches both strands, and neighbours would share their flanks.
        apart = np.flatnonzero(np.diff(places, prepend=-FLANK) >= FLANK)
        kept = apart[evenly_spaced(len(apart), _MOST_UNBOUND)]
        rows = np.searchsorted(sequences.bounds, places[kept], side="right") - 1
        return cls(
            regions, rows, places[kept] - sequences.starts[rows], reverse[kept], scorer.width
        )

    def levels(self, margin: int) -> Array:
        """By match and position along its strand, the level of a measured CpG there, or NaN."""
        regions, span = self.regions, self.width + 2 * margin
        letters = regions.sequences.windows(self.rows, self.starts - margin, self.reverse, span)
        matches, offsets = np.nonzero(cpg_starts(letters))
        levels = np.full((len(letters), span - 1), np.nan, np.float32)
        if isinstance(regions.genome, MethylatedGenome):
            table = regions.table[self.rows[matches]]
            along = np.where(self.reverse[matches], span - 2 - offsets, offsets)
            positions = table["start"].to_numpy() + self.starts[matches] - margin + along
            levels[matches, offsets] = regions.genome.methylome.levels_at(table["chrom"], positions)
        else:
            marks = (letters[matches, offsets] == M).astype(float) + (
                letters[matches, offsets + 1] == H
            )
            levels[matches, offsets] = marks / 2
        return levels


class Group(NamedTuple):
    """Methylation at bound sites, or at unbound matches. Too few of them give None."""

    sites: int
    """Those with a measured CpG both in the core and beside it."""
    core: Estimate | None
    """The mean level in their cores."""
    beside: Estimate | None
    """The mean level in their flanks."""
    contrast: Estimate | None
    """The log odds ratio of methylation, core against flanks."""
    region: Estimate | None
    """The mean level in the flanks of all matches, with a CpG in the core or not."""


@dataclass(frozen=True)
class MethylationEffect:
    bound: Group
    unbound: Group | None = None

    @property
    def site(self) -> Estimate | None:
        """The site's own effect, as a log odds ratio: below zero, bound sites avoid methylation."""
        if self.bound.contrast and self.unbound and self.unbound.contrast:
            return self.bound.contrast - self.unbound.contrast
        return self.bound.contrast

    @property
    def regional(self) -> Estimate | None:
        """The level around bound sites, less that around unbound matches."""
        if self.bound.region and self.unbound and self.unbound.region:
            return self.bound.region - self.unbound.region
        return None

    @property
    def verdict(self) -> str:
        if (site := self.site) is None:
            return "undetermined"
        if site.p_value < P_VALUE and abs(site.value) >= np.log(LEAST_RATIO):
            return "promotes" if site.value > 0 else "inhibits"
        return "none" if np.abs(site.interval).max() < np.log(RULED_OUT_RATIO) else "undetermined"

    def summary(self) -> dict[str, Any]:
        site, regional = self.site, self.regional
        groups = {"bound": self.bound, "unbound": self.unbound}
        return {
            "site_effect": site
            and {
                "odds_ratio": float(np.exp(site.value)),
                "interval": np.exp(site.interval).tolist(),
                "p_value": site.p_value,
            },
            "regional_association": regional
            and {
                "difference": regional.value,
                "interval": regional.interval,
                "p_value": regional.p_value,
            },
        } | {
            name: group
            and {
                "sites_compared": group.sites,
                "core_level": group.core and group.core.value,
                "flank_level": group.beside and group.beside.value,
                "regional_level": group.region and group.region.value,
                "regional_interval": group.region and group.region.interval,
            }
            for name, group in groups.items()
        }


def methylation_effect(bound: Matches, unbound: Matches | None, core: range) -> MethylationEffect:
    return MethylationEffect(
        *ordered_map(partial(_group, core=core), filter(None, (bound, unbound)))
    )


def _group(matches: Matches, core: range) -> Group:
    margin = FLANK + GAP
    levels = matches.levels(margin)[:, core.start : core.stop + 2 * margin - 1]
    inside, inside_count = _row_means(levels[:, margin:-margin])
    beside, beside_count = _row_means(np.hstack([levels[:, :FLANK], levels[:, -FLANK:]]))
    around = beside[beside_count > 0]
    region = mean_estimate(around) if len(around) >= LEAST_SITES else None
    both = (inside_count > 0) & (beside_count > 0)
    if both.sum() < LEAST_SITES:
        return Group(int(both.sum()), None, None, None, region)
    inside, beside = inside[both], beside[both]
    contrast = log_odds_ratio(inside, inside_count[both], beside, beside_count[both])
    return Group(len(inside), mean_estimate(inside), mean_estimate(beside), contrast, region)


def _row_means(levels: Array) -> tuple[Array, Array]:
    counts = np.isfinite(levels).sum(axis=1)
    return np.nansum(levels, axis=1, dtype=float) / np.maximum(counts, 1), counts
