"""How well motif score, Methyl-score and the trained score pick out the sites under ChIP peaks."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from epibind.analysis.methyl_score import trained
from epibind.analysis.methyl_score.comparisons import (
    across_datasets,
    agreement_by_depth,
    paired_tests,
)
from epibind.analysis.methyl_score.trained import BLOCKS, FactorWeights, TrainedScore
from epibind.genome.alphabet import cpg_starts
from epibind.genome.annotation import Annotation
from epibind.genome.folds import contiguous_folds
from epibind.genome.intervals import overlaps_any
from epibind.genome.methylome import Methylome
from epibind.genome.placement import left_out, named_like
from epibind.genome.source import Genome, fetch_windows
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked
from epibind.runtime.results import Result
from epibind.stats.curves import Curve

WINDOWS = (0, 5, 10, 20, 50, 100, 250, 500, 1000, 2500, 5000)
LEAST_SITES = 5
_AREA_SCHEMA = {
    **dict.fromkeys(("factor", "condition", "analysis", "subset", "predictor"), pl.String),
    **dict.fromkeys(("window", "sites", "bound"), pl.Int64),
    "auroc": pl.Float64,
}


@dataclass(frozen=True, eq=False)
class Dataset:
    """One factor in one cell type."""

    factor: str
    condition: str
    sites: pl.DataFrame
    site_names: tuple[str, ...]
    peaks: pl.DataFrame
    methylomes: dict[str, Methylome]
    """By platform: wgbs, array or both. All use the first one's contig names."""


@dataclass(frozen=True, eq=False)
class Setup:
    window: int
    statistic: str
    min_depth: int
    annotations: list[Annotation]
    genome: Genome | None


@dataclass(frozen=True, eq=False, repr=False)
class Benchmark(Result, package="methyl_score_benchmark"):
    areas: pl.DataFrame
    tests: pl.DataFrame
    agreement: pl.DataFrame
    models: dict[str, TrainedScore]
    """By platform."""
    notes: list[str] = field(default_factory=list)

    def summary(self) -> dict[str, Any]:
        overall = self.areas.filter(analysis="overall").drop("analysis", "subset")
        return {"auroc": overall.to_dicts(), "tests": self.tests.to_dicts(), "notes": self.notes}

    def __repr__(self) -> str:
        return repr(self.areas.filter(analysis="overall"))


def run_benchmark(datasets: list[Dataset], setup: Setup, classes: dict[str, str]) -> Benchmark:
    datasets = [_labelled(dataset) for dataset in datasets]
    results = tracked(ordered_map(partial(_assess, setup), datasets), "Assessing", len(datasets))
    rows, tests = zip(*results, strict=True)
    areas = pl.DataFrame([row for part in rows for row in part], _AREA_SCHEMA, orient="row")
    if classes:
        areas = areas.with_columns(
            pl.col("factor").str.to_uppercase().replace_strict(classes, default=None).alias("class")
        )
    platforms = dict.fromkeys(platform for dataset in datasets for platform in dataset.methylomes)
    models = {platform: _train(datasets, platform) for platform in platforms}
    pairs = {d.condition: d.methylomes for d in datasets if len(d.methylomes) == 2}
    notes = [
        note for d in datasets for methylome in d.methylomes.values() for note in methylome.notes
    ]
    all_tests = pl.concat([*tests, across_datasets(areas)])
    return Benchmark(
        areas, all_tests, agreement_by_depth(pairs), models, list(dict.fromkeys(notes))
    )


def _labelled(dataset: Dataset) -> Dataset:
    """Keep the sites where methylation was measured at all, each with `bound`."""
    methylome = next(iter(dataset.methylomes.values()))
    label = f"{dataset.factor} in {dataset.condition}"
    sites = named_like(methylome.contigs, dataset.sites, label, "methylome", "sites")
    if sites["score"].has_nulls():
        raise InputError(
            "the sites need their motif scores, in column 5. Give the output of `epibind scan`.",
            label,
        )
    near = methylome.summarise(sites, reach=WINDOWS[-1])[0] > 0
    on_contigs = sites["chrom"].is_in(list(methylome.contigs)).to_numpy()
    far = f"have no measured CpG within {WINDOWS[-1]:,} bp"
    left_out(int((on_contigs & ~near).sum()), len(sites), "sites", far, label)
    sites = sites.filter(near)
    peaks = named_like(methylome.contigs, dataset.peaks, label, "methylome", "peaks")
    bound = overlaps_any(sites, peaks)
    if min(bound.sum(), (~bound).sum()) < LEAST_SITES:
        raise InputError(
            f"{bound.sum():,} of the {len(sites):,} sites near a measured CpG lie in a peak; at "
            f"least {LEAST_SITES} are needed inside and outside. Are sites, peaks and methylation "
            "for one genome build?",
            label,
        )
    return replace(dataset, sites=sites.with_columns(bound=bound))


def _assess(setup: Setup, dataset: Dataset) -> tuple[list[tuple[Any, ...]], pl.DataFrame]:
    sites, bound = dataset.sites, dataset.sites["bound"].to_numpy()
    motif = {"motif": sites["score"].to_numpy()}
    counted = {
        name: methylome.with_depth(setup.min_depth)
        for name, methylome in dataset.methylomes.items()
    }

    def methyl_scores(methylomes: dict[str, Methylome], window: int) -> dict[str, Array]:
        return {
            name: 1 - each.summarise(sites, setup.statistic, window)[1]
            for name, each in methylomes.items()
        }

    def rows(
        analysis: str,
        subset: str | None,
        window: int | None,
        scores: dict[str, Array],
        among: Array | np.bool_ = np.True_,
    ) -> Iterator[tuple[Any, ...]]:
        """All predictors are judged on the sites that all can score."""
        kept = np.isfinite(list(scores.values())).all(axis=0) & among
        inside, outside = kept & bound, kept & ~bound
        for name, values in scores.items():
            enough = min(inside.sum(), outside.sum()) >= LEAST_SITES
            area = Curve.of(values[inside], values[outside]).auroc if enough else None
            yield (
                dataset.factor,
                dataset.condition,
                analysis,
                subset,
                name,
                window,
                kept.sum(),
                inside.sum(),
                area,
            )

    overall = motif | methyl_scores(counted, setup.window)
    for name, methylome in dataset.methylomes.items():
        overall[f"trained_{name}"] = trained.cross_validated(
            trained.features_of(sites, methylome), bound, contiguous_folds(sites, BLOCKS)
        )
    found = list(rows("overall", None, setup.window, overall))
    has_cpg = _has_cpg(dataset, setup.genome)
    found += [
        *rows("cpg", "with", None, motif, has_cpg),
        *rows("cpg", "without", None, motif, ~has_cpg),
    ]
    for annotation in setup.annotations:
        for label in annotation.labels:
            labelled = {
                name: annotation.only(methylome, label) for name, methylome in counted.items()
            }
            found += rows(
                "annotation", label, setup.window, motif | methyl_scores(labelled, setup.window)
            )
    fixed = np.isfinite(list(methyl_scores(counted, 0).values())).all(axis=0)
    for window in WINDOWS:
        found += rows("window", None, window, motif | methyl_scores(counted, window), fixed)
    return found, paired_tests(dataset.factor, dataset.condition, overall, bound)


def _has_cpg(dataset: Dataset, genome: Genome | None) -> Array:
    """Judge by the genome if there is one, and else by the CpGs that were measured at any depth."""
    if genome is None:
        return next(iter(dataset.methylomes.values())).summarise(dataset.sites)[0] > 0
    windows = dataset.sites.select("chrom", pl.col("start") - 1, pl.col("end") + 1)
    sequences = fetch_windows(genome, windows)
    return np.logical_or.reduceat(cpg_starts(sequences.letters), sequences.starts)


def _train(datasets: list[Dataset], platform: str) -> TrainedScore:
    """Fit once per factor, over all of its cell types."""
    datasets, fits = [dataset for dataset in datasets if platform in dataset.methylomes], []
    for factor in dict.fromkeys(dataset.factor for dataset in datasets):
        cells = [dataset for dataset in datasets if dataset.factor == factor]
        features = np.vstack([trained.features_of(d.sites, d.methylomes[platform]) for d in cells])
        sites = pl.concat(dataset.sites for dataset in cells)
        weights = trained.fit_weights(
            features, sites["bound"].to_numpy(), contiguous_folds(sites, BLOCKS)
        )
        fits.append(FactorWeights(factor, cells[0].site_names, tuple(weights.tolist())))
    return TrainedScore(platform, tuple(fits))
