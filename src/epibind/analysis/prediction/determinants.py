"""What separates two sets of sites: chromatin, short words, or a motif (Mahony et al. 2014)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from epibind.analysis.prediction.sequence_features import motif_measures, word_counts
from epibind.genome.alphabet import N
from epibind.genome.intervals import overlap_groups, overlaps_any
from epibind.genome.signal import Signal
from epibind.genome.source import Genome, fetch_windows
from epibind.motifs.motif import Motif
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import announce, tracked
from epibind.runtime.results import Result
from epibind.stats.curves import Curve
from epibind.stats.folds import assign_folds, evenly_spaced, out_of_fold
from epibind.stats.svm import svm_scores

MOST_SITES, LEAST_SITES = 4000, 20
"""The most fix an AUROC to 0.01; the least leave each held-out set a few sites."""

MAP_REACH, MAP_STEP = 1000, 50
"""A heat map shows the nucleosomes to either side of a site."""

_COUNT_REACH, _SEQUENCE_REACH = 500, 100
_REPEATS, _FOLDS = 4, 5
"""The windows and the twenty held-out sets follow Mahony et al. (2014)."""


@dataclass(frozen=True, eq=False, repr=False)
class Determinants(Result, package="determinants"):
    names: tuple[str, str]
    sites: pl.DataFrame
    """chrom, position and set, which is a or b."""
    repeats: pl.DataFrame
    """The AUROC of each kind of evidence, on each held-out set."""
    features: pl.DataFrame
    """Each feature's own AUROC: above 0.5 where it is higher in set a."""
    curves: dict[str, Curve]
    maps: dict[str, Array]
    """By track, the signal by site and step."""
    notes: list[str]

    @property
    def sizes(self) -> tuple[int, int]:
        return len(self.sites.filter(set="a")), len(self.sites.filter(set="b"))

    @property
    def least_auroc(self) -> float:
        """Give the AUROC that separates: four standard errors above chance."""
        a, b = self.sizes
        return float(0.5 + 4 * np.sqrt((a + b + 1) / (12 * a * b)))

    @property
    def performance(self) -> pl.DataFrame:
        """List the kinds of evidence, the best first."""
        auroc = pl.col("auroc")
        means = self.repeats.group_by("evidence").agg(auroc.mean(), sd=auroc.std())
        return means.with_columns(separates=auroc > self.least_auroc).sort(
            "auroc", "evidence", descending=True
        )

    def summary(self) -> dict[str, Any]:
        return {
            "sites": dict(zip("ab", self.sizes, strict=True)),
            "performance": self.performance.to_dicts(),
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return "<Determinants: see .performance and .features>"


def centres(sites: pl.DataFrame) -> pl.DataFrame:
    """Give each distinct summit or middle as one base; of very many, the strongest."""
    centre = pl.coalesce("summit", (pl.col("start") + pl.col("end")) // 2)
    table = sites.select(
        "chrom", start=centre, end=centre + 1, strength=pl.coalesce("signal", "score")
    )
    table = table.unique(["chrom", "start"], keep="first", maintain_order=True)
    if table["strength"].n_unique() > 1:
        return (
            table.sort("strength", descending=True, nulls_last=True, maintain_order=True)
            .head(MOST_SITES)
            .drop("strength")
        )
    return table[evenly_spaced(len(table), MOST_SITES)].drop("strength")


def find_determinants(
    both: tuple[pl.DataFrame, pl.DataFrame],
    names: tuple[str, str],
    genome: Genome,
    tracks: Iterable[tuple[str, Signal]],
    motifs: Sequence[Motif],
    seed: int,
) -> Determinants:
    """`both` are centres. Tracks are taken one at a time, so that only one is in memory."""
    parts = [
        one.filter(~overlaps_any(one, other)).with_columns(set=pl.lit(name))
        for one, other, name in zip(both, both[::-1], "ab", strict=True)
    ]
    sites = pl.concat(parts)
    sequences = fetch_windows(genome, _around(sites, _SEQUENCE_REACH))
    usable = np.flatnonzero(2 * sequences.composition[:, N] < sequences.lengths)
    sites, sequences = sites[usable], sequences.take(usable)
    labels, dropped = (sites["set"] == "a").to_numpy(), sum(map(len, both)) - len(sites)
    notes = []
    if dropped:
        notes.append(f"{dropped:,} sites are in both sets or have no sequence, and were left out.")
    if min(labels.sum(), (~labels).sum()) < LEAST_SITES:
        raise InputError(
            " ".join(
                [
                    f"The sets have {labels.sum():,} and {(~labels).sum():,} usable sites, and "
                    f"each needs {LEAST_SITES}.",
                    *notes,
                    "Give two larger, different sets.",
                ]
            )
        )

    if any(motif.learned for motif in motifs):
        notes.append("A motif that was learned from these same sites tells them apart too well.")

    maps = {name: _binned(signal, sites) for name, signal in tracks}
    middle = slice((MAP_REACH - _COUNT_REACH) // MAP_STEP, (MAP_REACH + _COUNT_REACH) // MAP_STEP)
    counts = {name: steps[:, middle].sum(axis=1) for name, steps in maps.items()}
    announce("Counting words and matches")
    evidence = {
        "tracks": {
            name: np.arcsinh(5 * sums / max(np.abs(sums).mean(), 1e-12))
            for name, sums in counts.items()
        },
        "4-mers": word_counts(sequences),
        "motifs": {
            name: values
            for motif in motifs
            for name, values in motif_measures(motif, sequences).items()
        },
    }
    evidence = {kind: columns for kind, columns in evidence.items() if columns}
    groups = overlap_groups(_around(sites, _SEQUENCE_REACH))
    jobs = [
        (np.column_stack(list(columns.values())), [seed, repeat])
        for columns in evidence.values()
        for repeat in range(_REPEATS)
    ]
    results = iter(
        tracked(ordered_map(partial(_held_out, labels, groups), jobs), "Training SVMs", len(jobs))
    )
    repeats, curves = [], {}
    for kind, _ in product(evidence, range(_REPEATS)):
        scores, areas = next(results)
        repeats += [(kind, area) for area in areas]
        curves[kind] = Curve.labelled(scores, labels)
    if not repeats:
        raise InputError("The sites overlap too much to hold any out. Give separate sites.")
    features = [
        (kind, name, Curve.labelled(values, labels).auroc)
        for kind, columns in evidence.items()
        for name, values in columns.items()
    ]
    return Determinants(
        names,
        sites.select("chrom", position="start", set="set"),
        pl.DataFrame(repeats, ["evidence", "auroc"], orient="row"),
        pl.DataFrame(features, ["evidence", "feature", "auroc"], orient="row").sort(
            (pl.col("auroc") - 0.5).abs(), descending=True, maintain_order=True
        ),
        curves,
        maps,
        notes,
    )


def _around(sites: pl.DataFrame, reach: int) -> pl.DataFrame:
    return sites.select("chrom", start=pl.col("start") - reach, end=pl.col("start") + reach)


def _binned(signal: Signal, sites: pl.DataFrame) -> Array:
    values = signal.along(_around(sites, MAP_REACH)).reshape(len(sites), -1)[:, :-1]
    return values.reshape(len(sites), -1, MAP_STEP).sum(axis=2).astype(np.float32)


def _held_out(
    labels: Array, groups: Array, job: tuple[Array, list[int]]
) -> tuple[Array, list[float]]:
    features, rng = job[0], np.random.default_rng(job[1])
    areas = []

    def score(trained: Array, tested: Array) -> Array:
        if not all(0 < labels[part].sum() < part.sum() for part in (trained, tested)):
            return np.zeros(tested.sum())
        scores = svm_scores(features[trained], labels[trained], features[tested], rng)
        areas.append(Curve.labelled(scores, labels[tested]).auroc)
        return scores

    return out_of_fold(assign_folds(groups, _FOLDS, rng), score, in_turn=True), areas
