"""Does methylation of a factor's sites explain where two cell types bind it differently?"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl
lazy from scipy import stats

from epibind.genome.experiment import Experiment
from epibind.genome.intervals import on_one_axis, overlaps_any
from epibind.genome.methylome import MethylatedGenome, Methylome
from epibind.genome.regions import Regions, peak_windows
from epibind.genome.source import Genome, fetch_windows
from epibind.motifs.motif import Motif
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.runtime.progress import tracked
from epibind.runtime.results import Result

GROUPS = ("less", "equal", "greater")
MEASURES = ("score", "regional")
REGION = 1000
_LEAST = 3
"""The fewest values from which a correlation or a rank test can be computed."""

_TEST_SCHEMA = {
    "measure": pl.String,
    "peaks": pl.String,
    "test": pl.String,
    "n": pl.Int64,
    "effect": pl.Float64,
    "p_value": pl.Float64,
}


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Result, package="explain"):
    factor: str
    a: str
    b: str
    peaks: pl.DataFrame
    tests: pl.DataFrame
    models: list[Motif]
    cutoff: float
    shared_cpgs: int
    skipped: dict[str, int]

    def test(self, measure: str, peaks: str, test: str) -> dict[str, Any]:
        return self.tests.filter(measure=measure, peaks=peaks, test=test).row(0, named=True)

    def summary(self) -> dict[str, Any]:
        return {
            "factor": self.factor,
            "a": self.a,
            "b": self.b,
            "peaks": {
                kind: int((self.peaks["kind"] == kind).sum())
                for kind in ("common", "only_a", "only_b")
            },
            "skipped": self.skipped,
            "models": [motif.label for motif in self.models],
            "cutoff": self.cutoff,
            "shared_cpgs": self.shared_cpgs,
            "tests": self.tests.to_dicts(),
        }

    def __repr__(self) -> str:
        return repr(self.tests)


def explain_binding(
    models: list[Motif], a: Experiment, b: Experiment, genome: Genome, cutoff: float | None
) -> Explanation:
    """Both methylomes are cut down to the CpGs that they share, and read at one cut-off."""
    assert a.methylome is not None
    assert b.methylome is not None
    cutoff = cutoff or round((a.methylome.cutoff + b.methylome.cutoff) / 2, 3)
    shared = (
        a.methylome.shared_with(b.methylome, cutoff),
        b.methylome.shared_with(a.methylome, cutoff),
    )
    if not len(shared[0]):
        raise InputError(
            f"No CpG is measured in both {a.name} and {b.name}. Check the two methylomes."
        )
    windows, unpaired = _pair_peaks(a.peaks, b.peaks)
    regions = Regions.from_windows(windows, genome, "Reading the peaks")
    regions = regions.usable(max(model.width for model in models))
    peaks = _score_peaks(models, regions.table, genome, shared)
    skipped = regions.skipped | (
        {"overlapping a peak that has a nearer partner": unpaired} if unpaired else {}
    )
    tests = pl.DataFrame(
        [row for measure in MEASURES for row in _tests(peaks, measure)], _TEST_SCHEMA, orient="row"
    )
    return Explanation(
        factor=a.factor,
        a=a.name,
        b=b.name,
        peaks=peaks,
        tests=tests,
        models=models,
        cutoff=cutoff,
        shared_cpgs=int(shared[0].is_measured().sum()),
        skipped=skipped,
    )


def _pair_peaks(a: pl.DataFrame, b: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """Give windows of the common and unique peaks, and count the peaks that are neither.

    Two peaks are common if they overlap and each has the other's nearest summit.
    """
    windows_a, windows_b = peak_windows(a), peak_windows(b)
    (starts_a, ends_a), (starts_b, ends_b), near_a, near_b = on_one_axis(a, b, windows_a, windows_b)
    centres_a, centres_b = ((start + end) // 2 for start, end in (near_a, near_b))
    partner = _nearest(centres_a, centres_b)
    mutual = _nearest(centres_b, centres_a)[partner] == np.arange(len(a))
    paired = mutual & (starts_a < ends_b[partner]) & (starts_b[partner] < ends_a)
    other = windows_b[partner[paired]]
    common = windows_a.filter(paired).with_columns(
        start=(pl.col("start") + other["start"]) // 2,
        end=(pl.col("end") + other["end"]) // 2,
        signal_b=other["signal"],
    )
    parts = {
        "common": common.rename({"signal": "signal_a"}),
        "only_a": windows_a.filter(~overlaps_any(a, b)).rename({"signal": "signal_a"}),
        "only_b": windows_b.filter(~overlaps_any(b, a)).rename({"signal": "signal_b"}),
    }
    windows = pl.concat(
        [part.with_columns(kind=pl.lit(kind)) for kind, part in parts.items()], how="diagonal"
    )
    return windows, len(a) + len(b) - len(windows) - len(common)


def _nearest(queries: Array, targets: Array) -> Array:
    order = np.argsort(targets, kind="stable")
    return order[np.searchsorted((targets[order][1:] + targets[order][:-1]) / 2, queries)]


def _score_peaks(
    models: list[Motif],
    windows: pl.DataFrame,
    genome: Genome,
    methylomes: tuple[Methylome, Methylome],
) -> pl.DataFrame:
    """Each model's site is the best in either cell type.

    Choosing it in the bound cell type alone would favour that one even if methylation did nothing.
    """
    versions = [
        fetch_windows(MethylatedGenome(genome, methylome), windows, "Reading their methylation")
        for methylome in methylomes
    ]
    scores, scorable = np.zeros((2, len(windows))), np.ones(len(windows), bool)
    # The last sites to be found, which are the first model's, are the ones reported.
    for motif in tracked(reversed(models), "Scoring the peaks", len(models)):
        scorer = motif.scorer()
        first, second = (scorer.best_sites(version) for version in versions)
        starts, reverse, best = (
            np.where(first.score >= second.score, *pair) for pair in zip(first, second, strict=True)
        )
        scorable &= np.isfinite(best)
        rows = np.flatnonzero(scorable)
        for total, version in zip(scores, versions, strict=True):
            total[rows] += scorer.score_at(version, rows, starts[rows], reverse[rows])
    start, signal_a, signal_b = pl.col("start") + starts, pl.col("signal_a"), pl.col("signal_b")
    sites = windows.with_columns(start=start, end=start + models[0].width)
    centre = (pl.col("start") + pl.col("end")) // 2
    regions = sites.select("chrom", start=centre - REGION // 2, end=centre + REGION // 2)
    regional_a, regional_b = (
        pl.Series(m.mean_levels(regions), nan_to_null=True) for m in methylomes
    )
    score_a, score_b = (scores / len(models)).round(6)
    return sites.select(
        *("chrom", "start", "end", "name", "kind", "signal_a", "signal_b"),
        signal_change=pl.when(signal_a > 0, signal_b > 0).then((signal_a / signal_b).log(2)),
        score_a=score_a,
        score_b=score_b,
        score_change=(score_a - score_b).round(6),
        regional_a=regional_a,
        regional_b=regional_b,
        regional_change=(regional_b - regional_a).round(6),
    ).filter(scorable)


def signal_by_group(peaks: pl.DataFrame, measure: str) -> dict[str, Array]:
    """Group the common peaks' changes in signal, by the sign of the measure's change."""
    common, sign = peaks.drop_nulls("signal_change"), pl.col(f"{measure}_change").sign()
    return {
        name: common.filter(sign == at - 1)["signal_change"].to_numpy()
        for at, name in enumerate(GROUPS)
    }


def _tests(peaks: pl.DataFrame, measure: str) -> list[tuple[Any, ...]]:
    """Test one-sidedly, the way in which the measure would explain binding. Too few give null."""
    rows: list[tuple[Any, ...]] = []
    groups, change = signal_by_group(peaks, measure), pl.col(f"{measure}_change")
    for (lower, low), (higher, high) in combinations(groups.items(), 2):
        outcome = (None, None)
        if min(len(low), len(high)) >= _LEAST:
            outcome = (
                np.median(high) - np.median(low),
                stats.mannwhitneyu(high, low, alternative="greater").pvalue,
            )
        rows.append((measure, "common", f"{higher}_vs_{lower}", len(low) + len(high), *outcome))
    changed = peaks.filter(change != 0)
    x, y = changed.drop_nulls("signal_change").select(change, "signal_change").to_numpy().T
    varied = len(x) >= _LEAST and np.ptp(x) > 1e-6 and np.ptp(y) > 1e-6
    outcome = stats.pearsonr(x, y, alternative="greater") if varied else (None, None)
    rows.append((measure, "common", "correlation", len(x), *outcome))
    for kind, sign in (("only_a", 1), ("only_b", -1)):
        gains = sign * changed.filter(kind=kind).select(change).to_numpy().ravel()
        outcome = (None, None)
        if len(gains) >= _LEAST:
            outcome = (
                (gains > 0).mean(),
                stats.wilcoxon(gains, alternative="greater", method="approx").pvalue,
            )
        rows.append((measure, kind, "signed_rank", len(gains), *outcome))
    return rows
