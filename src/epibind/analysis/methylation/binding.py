"""What methylation does to the binding of one motif."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl
lazy from scipy.special import ndtri

from epibind.analysis.methylation.matches import Matches, MatchFinder
from epibind.analysis.methylation.model_bits import centred_bits, shrunk, supported_slopes
from epibind.analysis.methylation.positions import (
    LEAST_SITES,
    Cases,
    PositionEffect,
    against_flanks,
    against_unbound,
    joint_totals,
)
from epibind.analysis.methylation.profiles import bound_by_level, levels_by_distance
from epibind.analysis.methylation.sensitivity import sensitivity_profile, summarise_sensitivity
from epibind.analysis.methylation.surroundings import Readings
from epibind.analysis.methylation.verdict import LEAST_CPG_SHARE, Judgement, Verdict, judge
from epibind.genome.alphabet import METHYL, C, G, H, M, cpg_starts
from epibind.genome.regions import Regions
from epibind.genome.signal import Signal
from epibind.motifs.cpg_bits import CpGBits
from epibind.motifs.models import alphabet_of
from epibind.motifs.motif import Motif, plain_frequencies
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked
from epibind.stats.estimates import Estimate

EFFECT_SCHEMA = {
    "motif": pl.String,
    **dict.fromkeys(("position", "bound", "unbound"), pl.Int64),
    **dict.fromkeys(("bound_level", "unbound_level"), pl.Float64),
    **dict.fromkeys(("total", "total_low", "total_high", "own", "own_low", "own_high"), pl.Float64),
    **dict.fromkeys(("neighbour", "neighbour_low", "neighbour_high", "cpg_share"), pl.Float64),
    "verdict": pl.String,
}
_FREQUENT_CPG = 0.15
"""Commoner than in a CpG island, so the CpG belongs to the motif even outside its core."""

_OPEN_REACH = 100
"""Accessibility is averaged this far to each side: about the gap between two nucleosomes."""

_WINDOWS_AT_ONCE = 10_000
_VISIBLE_SHARE = 0.02
"""A rarer letter is a hairline in a logo."""


@dataclass(frozen=True, eq=False)
class MethylationEffect:
    motif: Motif
    """The motif, as a model that reads methylation."""
    positions: list[PositionEffect]
    judgement: Judgement
    sites: Array
    """The letters of the bound sites."""
    unbound_matches: int | None
    """None where there was nowhere to look for them."""
    regional_levels: tuple[float | None, float | None]
    """The mean level around bound sites, and around unbound matches."""
    bound_by_level: pl.DataFrame | None
    """At the first deciding position: level, bound, unbound, and the `share` bound."""
    by_distance: list[list[Array]]
    """Its `levels_by_distance`, in bound sites and in unbound matches, if there are both."""
    peaks: int
    measured_peaks: int
    """Those with a measured CpG."""
    has_levels: bool
    """False where letters alone give the methylation."""
    with_accessibility: bool

    @property
    def verdict(self) -> str:
        return self.judgement.verdict.value

    @property
    def lacks_cpgs(self) -> bool:
        rare = all(effect.cpg_share < LEAST_CPG_SHARE for effect in self.positions)
        return rare and len(self.sites) >= LEAST_SITES

    @property
    def shown(self) -> list[PositionEffect]:
        """The positions that have enough bound sites, and are common or decide the verdict."""
        return [
            effect
            for effect in self.positions
            if len(effect.bound_levels) >= LEAST_SITES
            and (effect.cpg_share >= LEAST_CPG_SHARE or effect in self.judgement.deciding)
        ]

    @property
    def has_marked_letters(self) -> bool:
        """Whether M or H is common enough to be seen in the logo."""
        return bool(self.motif.frequencies[:, [M, H]].max() >= _VISIBLE_SHARE)

    @cached_property
    def sensitivity(self) -> pl.DataFrame:
        return sensitivity_profile(self.motif, self.sites)

    @property
    def table(self) -> pl.DataFrame:
        """A row for each position at which a bound site has a measured CpG."""
        rows = [self._row(effect) for effect in self.positions if len(effect.bound_levels)]
        return pl.DataFrame(rows, EFFECT_SCHEMA).with_columns(pl.col(pl.Float64).round(4))

    def summary(self) -> dict[str, Any]:
        around_bound, around_unbound = self.regional_levels
        return {
            "deciding_positions": sorted(effect.position for effect in self.judgement.deciding),
            "positions": self.table.drop("motif").to_dicts(),
            "bound_sites": len(self.sites),
            "unbound_matches": self.unbound_matches,
            "level_around_bound": around_bound,
            "level_around_unbound": around_unbound,
            "peaks_with_methylation": self.measured_peaks,
            "accessibility": self.with_accessibility,
        } | summarise_sensitivity(self.sensitivity)

    def _row(self, effect: PositionEffect) -> dict[str, Any]:
        row: dict[str, Any] = {
            "motif": self.motif.label,
            "position": effect.position,
            "cpg_share": effect.cpg_share,
            "verdict": self.judgement.by_position[effect.position].value,
        }
        for name, levels in (("bound", effect.bound_levels), ("unbound", effect.unbound_levels)):
            row |= {name: len(levels), f"{name}_level": levels.mean() if len(levels) else None}
        neighbour = effect.rivalry.neighbour if effect.rivalry else None
        estimates: dict[str, Estimate | None]
        estimates = {"total": effect.total, "own": effect.own, "neighbour": neighbour}
        for name, estimate in estimates.items():
            if estimate:
                low, high = estimate.interval
                row |= {name: estimate.value, f"{name}_low": low, f"{name}_high": high}
        return row


class MethylationAnalysis:
    """Measures any number of motifs in one set of methylated peaks."""

    def __init__(
        self,
        peaks: Regions,
        background: Regions | None = None,
        accessibility: Signal | None = None,
        *,
        for_prediction: bool = False,
    ) -> None:
        """Unbound matches come from the peaks' genome or, without one, from the `background`.

        Models made `for_prediction` also learn what a site's level says about its region. Nothing
        but the `background` is then searched, so that the rest of the genome can test them.
        """
        self._peaks, self._accessibility = peaks, accessibility
        self._for_prediction = for_prediction
        uses_background = for_prediction or peaks.genome is None
        self._finder = MatchFinder(peaks, background if uses_background else None)

    def measure(self, motif: Motif) -> MethylationEffect:
        # A model that reads methylation would pick the matches whose state it prefers.
        counts = plain_frequencies(motif.frequencies) * (motif.site_count or 100)
        bound, unbound = self._finder.find(Motif.from_counts("", "", counts).scorer())
        cpg_shares = cpg_starts(bound.letters).sum(axis=0) / max(len(bound), 1)
        site = _site_positions(motif, cpg_shares)
        groups = [bound] if unbound is None else [bound, unbound]
        readings = list(ordered_map(partial(Readings.of, site=site), groups))
        totals = {}
        if unbound is None:
            positions = [against_flanks(readings[0], at, cpg_shares[at]) for at in site]
        else:
            cases = self._cases(groups, Readings.concatenate(*readings))
            effects = ordered_map(partial(against_unbound, cases, site, cpg_shares), site)
            positions = list(tracked(effects, "Testing methylation at each position", len(site)))
            totals = joint_totals(cases, [each.position for each in positions if each.total])
        judgement = judge(positions)
        if unbound is None and not self._methylated_letters:  # nothing to avoid, or not marked
            calls = dict.fromkeys(site, Verdict.UNDETERMINED)
            judgement = Judgement(Verdict.UNDETERMINED, calls, judgement.deciding)
        by_level, by_distance = None, []
        if judgement.deciding and (main := judgement.deciding[0]).total:
            by_distance = [levels_by_distance(each, main.position) for each in readings]
            by_level = bound_by_level(groups, readings, main.position)
        around = [_regional_level(each) for each in readings]
        slopes = supported_slopes(positions, judgement, totals)
        if self._for_prediction and not slopes:
            slopes = {at: shrunk(total) for at, total in totals.items()}
        bits = centred_bits(positions, slopes, motif.width)
        return MethylationEffect(
            motif=self._methylated(motif, bits, cpg_shares, readings[0].levels),
            positions=positions,
            judgement=judgement,
            sites=bound.letters,
            unbound_matches=None if unbound is None else len(unbound),
            regional_levels=(around[0], None if unbound is None else around[1]),
            bound_by_level=by_level,
            by_distance=by_distance,
            peaks=len(self._peaks),
            measured_peaks=self._measured_peaks,
            has_levels=self._peaks.sequences.level_codes is not None,
            with_accessibility=self._accessibility is not None,
        )

    def _cases(self, groups: list[Matches], readings: Readings) -> Cases:
        covariates = [np.zeros((len(readings.levels), 0))]
        if self._peaks.genome is not None:  # the ends of FASTA records would cut the rings short
            covariates.append(np.log1p(readings.ring_counts))
        if self._accessibility is not None:
            openness = np.concatenate([_mean_signal(self._accessibility, each) for each in groups])
            # Normal scores suit any scale of signal.
            ranks = pl.Series(openness).rank().to_numpy()
            scores = ndtri(ranks / (len(ranks) + 1))
            covariates += [scores, scores**2]
        return Cases(
            readings=readings,
            bound=np.arange(len(readings.levels)) < len(groups[0]),
            scores=np.concatenate([group.scores for group in groups]),
            covariates=np.column_stack(covariates),
        )

    def _methylated(self, motif: Motif, bits: CpGBits, cpg_shares: Array, levels: Array) -> Motif:
        """Give a plain model the bits, and its logo as much M and H as the measured sites have."""
        if alphabet_of(motif.model) == METHYL:
            return motif
        plain, measured = plain_frequencies(motif.frequencies), np.isfinite(levels).sum(axis=0)
        if not motif.learned:  # its logo is not of these sites
            cpg_shares = plain[:-1, C] * plain[1:, G]
        marked = cpg_shares * np.nansum(levels, axis=0) / np.maximum(measured, 1)
        moved = np.column_stack([np.append(marked, 0), np.append(0, marked)])
        moved = np.minimum(moved, plain[:, [C, G]])
        frequencies = np.hstack([plain - np.pad(moved, ((0, 0), (1, 1))), moved])
        share = methylated_share(self._peaks.sequences.composition)
        return replace(motif, frequencies=frequencies, methylated_share=share, cpg_bits=bits)

    @property
    def _methylated_letters(self) -> int:
        return int(self._peaks.sequences.composition[:, [M, H]].sum())

    @cached_property
    def _measured_peaks(self) -> int:
        sequences = self._peaks.sequences
        places, levels = sequences.cpgs()
        rows = np.searchsorted(sequences.bounds, places[np.isfinite(levels)], side="right")
        return len(np.unique(rows))


def methylated_share(composition: Array) -> float:
    """Give the share of C and G that read M and H, kept where a background can be built on it."""
    counts = composition.sum(axis=0)
    return float(np.clip(counts[[M, H]].sum() / (counts[[C, G, M, H]].sum() + 1), 0.01, 0.5))


def _site_positions(motif: Motif, cpg_shares: Array) -> range:
    """Span the CpGs that share a base with the core, and any frequent ones beyond it."""
    ends = [motif.core.start - 1, motif.core.stop - 1, *np.flatnonzero(cpg_shares >= _FREQUENT_CPG)]
    return range(max(min(ends), 0), min(max(ends) + 1, motif.width - 1))


def _regional_level(readings: Readings) -> float | None:
    sums, counts = readings.ring_sums.sum(axis=1), readings.ring_counts.sum(axis=1)
    return float((sums[counts > 0] / counts[counts > 0]).mean()) if counts.any() else None


def _mean_signal(signal: Signal, matches: Matches) -> Array:
    span = matches.width + 2 * _OPEN_REACH + 1
    parts = matches.windows(_OPEN_REACH).iter_slices(_WINDOWS_AT_ONCE)
    means = [signal.along(part).reshape(-1, span).mean(axis=1) for part in parts]
    return np.concatenate([np.zeros(0), *means])
