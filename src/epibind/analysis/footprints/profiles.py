"""The profiles that a factor's sites fall into."""

from dataclasses import dataclass, replace

import numpy as np

from epibind.analysis.footprints.sites import MOTIF, SiteCuts
from epibind.analysis.footprints.training import TrainingSettings, TrainingSites, fit_shapes
from epibind.motifs.motif import count_letters
from epibind.runtime.jit import Array
from epibind.stats.ranks import correlation

_CLUSTERS = 2
_STARTS = 5


@dataclass(frozen=True, eq=False)
class CutProfile:
    kind: str
    """aggregate, cluster or component."""
    name: str
    sites: int
    observed: Array
    expected: Array
    """By the bias alone. Both are mean cuts per site, with the deepest sites scaled down."""
    letters: Array | None = None

    @property
    def bias_correlation(self) -> float | None:
        return correlation(self.observed, self.expected)


def describe_profiles(
    examples: TrainingSites, settings: TrainingSettings, has_genome: bool
) -> list[CutProfile]:
    sites, start = examples.sites[~examples.sites.piled], examples.start[~examples.sites.piled]
    names = (
        ("In peaks", "Outside peaks") if examples.supervised else ("Most accessible", "Other sites")
    )
    profiles = [
        _profile("aggregate", name, sites, rows)
        for name, rows in zip(names, (start, ~start), strict=True)
    ]

    clustered = sites[start & (np.ptp(sites.counts, axis=1) > 0)]
    if len(clustered) >= 2 * _CLUSTERS:
        labels = correlation_k_means(
            clustered.counts, _CLUSTERS, np.random.default_rng(settings.seed)
        )
        clusters = [_profile("cluster", "", clustered, labels == k) for k in np.unique(labels)]
        clusters.sort(key=lambda cluster: cluster.observed[MOTIF].sum() / cluster.observed.sum())
        profiles += [replace(each, name=f"Cluster {k}") for k, each in enumerate(clusters, 1)]

    flat, cut = np.ones(sites.counts.shape[1]), sites[sites.totals > 0]
    mixture = fit_shapes(examples, flat, replace(settings, background="de-novo"))
    memberships = mixture.memberships(cut.counts, np.ones(cut.counts.shape)).T
    pooled = sites.expected.mean(axis=0)
    for name, shape, weights in zip(
        ("Background", "Footprint 1", "Footprint 2"), mixture.shapes, memberships, strict=True
    ):
        counts = count_letters(cut.letters, 4, weights) + 0.25
        letters = counts / counts.sum(axis=1, keepdims=True) if has_genome else None
        profiles.append(
            CutProfile(
                "component", name, round(weights.sum()), shape, pooled / pooled.mean(), letters
            )
        )
    return profiles


def correlation_k_means(rows: Array, clusters: int, rng: np.random.Generator) -> Array:
    """Cluster the rows by Pearson's correlation with the clusters' mean standardised rows."""
    rows, best = _standardised(rows), (-np.inf, np.zeros(len(rows), np.int64))
    for _ in range(_STARTS):
        labels = rng.permutation(len(rows)) % clusters
        for _ in range(50):
            fits = rows @ _standardised((labels == np.arange(clusters)[:, None]) @ rows).T
            before, labels = labels, fits.argmax(axis=1)
            if (labels == before).all():
                break
        best = max(best, (fits.max(axis=1).sum(), labels), key=lambda found: found[0])
    return best[1]


def _standardised(rows: Array) -> Array:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)


def _profile(kind: str, name: str, sites: SiteCuts, rows: Array) -> CutProfile:
    totals = np.maximum(sites.totals, 1)
    weights = rows * np.minimum(np.quantile(totals, 0.99) / totals, 1) / max(rows.sum(), 1)
    return CutProfile(kind, name, int(rows.sum()), weights @ sites.counts, weights @ sites.by_bias)
