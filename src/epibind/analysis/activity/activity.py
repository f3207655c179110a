"""Hypomethylation at each motif's sites, for every sample of a cohort."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl
lazy from scipy import sparse

from epibind.analysis.activity.levels import CohortLevels
from epibind.analysis.activity.links import Links
from epibind.analysis.activity.testing import FDR, Evidence, compare_factors
from epibind.genome.alphabet import cpg_starts
from epibind.genome.source import Genome, fetch_windows
from epibind.motifs.comparison import similarity_groups
from epibind.motifs.motif import Motif
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked
from epibind.runtime.results import Result
from epibind.stats.design import Design
from epibind.stats.linear import LinearContrast

MEANING = (
    "hypomethylation at the motif: the mean, over its sites, of one minus the methylation level"
)
LEAST_SITES_TO_TEST = 10
_PROBES_PER_STRATUM = 150
_LEVEL_STRATA, _DENSITY_STRATA = 20, 3
_DENSITY_REACH = 100
_TEST_SCHEMA = {
    **dict.fromkeys(("motif", "group", "contrast"), pl.String),
    "sites": pl.Int64,
    **dict.fromkeys(
        ("activity_change", "effect", "standard_error", "p_value", "q_value"), pl.Float64
    ),
}


@dataclass(frozen=True, eq=False, repr=False)
class Activity(Result, package="activity"):
    activity: pl.DataFrame
    """A row per motif, and a column per sample; null for a motif without sites."""
    motifs: pl.DataFrame
    tests: pl.DataFrame
    design: Design | None
    fractions: pl.DataFrame | None
    probes: int
    left_out: dict[str, int]
    scale: str | None
    window: int

    def summary(self) -> dict[str, Any]:
        return {
            "activity": MEANING,
            "samples": self.activity.width - 1,
            "matrix_scale": self.scale,
            "probes": {"used": self.probes, "left_out": self.left_out},
            "motifs_without_sites": self.motifs.filter(sites=0)["motif"].to_list(),
            "tested": self.design and self.design.tested.name,
            "significant": self.tests.filter(pl.col("q_value") <= FDR).to_dicts(),
        }

    def __repr__(self) -> str:
        return repr(self.tests if len(self.tests) else self.activity)


def cohort_activity(
    motifs: Sequence[Motif],
    levels: CohortLevels,
    links: Links,
    genome: Genome,
    design: Design | None,
    fractions: pl.DataFrame | None,
) -> Activity:
    if not links.sites.any():
        raise InputError("No motif has a site near a probe. Loosen --p-value, or widen --window.")
    contrasts = (
        design.contrasts(None if fractions is None else fractions.to_numpy()) if design else []
    )
    blocks = levels.blocks()
    methylation, per_probe = np.zeros((len(motifs), len(levels.samples))), []
    for part, probe_rows in tracked(
        ordered_map(partial(_first_pass, levels, links, contrasts), blocks),
        "Averaging",
        len(blocks),
    ):
        methylation += part
        per_probe.append(probe_rows)
    activity = np.where(links.sites[:, None] > 0, 1 - methylation, np.nan)
    labels, groups = pl.Series([motif.label for motif in motifs]), similarity_groups(motifs)
    described = pl.DataFrame(
        {"motif": labels, "group": labels.gather(groups), "sites": links.sites}
    )
    tests = [pl.DataFrame(schema=_TEST_SCHEMA)]
    if contrasts and len(tested := np.flatnonzero(links.sites >= LEAST_SITES_TO_TEST)):
        means, *fits = np.hstack(per_probe)
        strata = _strata(means, _cpg_density(levels.probes, genome))
        evidence = _evidence(levels, links, tested, strata, groups)
        for contrast, effects, variances in zip(contrasts, fits[::2], fits[1::2], strict=True):
            centred = effects - (np.bincount(strata, effects) / np.bincount(strata))[strata]
            table = compare_factors(
                evidence, contrast, max(float(centred.var() - variances.mean()), 0)
            )
            change = contrast.fit(activity[tested])[0]
            table = described[tested].with_columns(
                table, contrast=pl.lit(contrast.name), activity_change=change
            )
            tests.append(table.select(list(_TEST_SCHEMA)))
    strength = (pl.col("effect") / pl.col("standard_error")).abs()
    by_sample = pl.DataFrame(activity.round(6), levels.samples, orient="row").fill_nan(None)
    return Activity(
        activity=described.select("motif").hstack(by_sample),
        motifs=described,
        tests=pl.concat(tests).sort(-strength, maintain_order=True),
        design=design,
        fractions=fractions,
        probes=len(levels.probes),
        left_out=levels.left_out,
        scale=levels.extent.scale,
        window=links.window,
    )


def _first_pass(
    levels: CohortLevels, links: Links, contrasts: list[LinearContrast], probes: Array
) -> tuple[Array, Array]:
    """Sum a block into each motif's mean level, and fit each probe's mean, effects and variances."""
    values = levels.read(probes)
    per_probe = [
        values.mean(axis=1),
        *(part for contrast in contrasts for part in contrast.fit(values)),
    ]
    return links.weights[probes].T @ values, np.array(per_probe)


def _cpg_density(probes: pl.DataFrame, genome: Genome) -> Array:
    position = pl.col("position").cast(pl.Int64)
    windows = probes.select("chrom", start=position - _DENSITY_REACH, end=position + _DENSITY_REACH)
    return np.concatenate(
        [
            cpg_starts(fetch_windows(genome, part).letters.reshape(len(part), -1)).sum(axis=1)
            for part in windows.iter_slices(100_000)
        ]
    )


def _strata(means: Array, densities: Array) -> Array:
    """Number the probes' strata from 0, without gaps."""
    affordable = max(len(means) // _PROBES_PER_STRATUM, 1)
    by_density = int(np.clip(affordable // _LEVEL_STRATA, 1, _DENSITY_STRATA))
    level, density = (
        np.searchsorted(np.quantile(values, np.arange(1, count) / count), values)
        for values, count in ((means, min(affordable, _LEVEL_STRATA)), (densities, by_density))
    )
    return np.unique(level * by_density + density, return_inverse=True)[1]


def _evidence(
    levels: CohortLevels, links: Links, tested: Array, strata: Array, groups: Array
) -> Evidence:
    count, sizes = len(tested), np.bincount(strata)
    blocks = levels.blocks()
    parts = ordered_map(partial(_second_pass, levels, links, tested, strata, len(sizes)), blocks)
    with_samples, gram = (
        np.zeros((count + len(sizes), len(levels.samples))),
        np.zeros((count + len(sizes),) * 2),
    )
    for by_sample, by_column in tracked(parts, "Testing", len(blocks)):
        with_samples += by_sample
        gram += by_column
    shares = gram[:count, count:] / sizes
    return Evidence(
        with_samples[:count] - shares @ with_samples[count:],
        gram[:count, :count] - shares @ gram[count:, :count],
        links.probes_per_site[tested],
        groups[tested],
    )


def _second_pass(
    levels: CohortLevels,
    links: Links,
    tested: Array,
    strata: Array,
    stratum_count: int,
    probes: Array,
) -> tuple[Array, Array]:
    """Multiply a block's indicators, of motifs and then strata, by its levels and themselves."""
    values, members = (
        levels.read(probes),
        sparse.eye_array(stratum_count, format="csr")[strata[probes]],
    )
    indicators = sparse.hstack([links.weights[probes][:, tested] > 0, members], "csr", np.float32)
    values -= values.mean(axis=1, keepdims=True)  # small sums keep their precision
    return indicators.T @ values, (indicators.T @ indicators).toarray()
