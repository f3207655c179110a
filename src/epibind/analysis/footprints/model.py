"""A factor's trained footprint, and the scores that it gives to sites."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl

from epibind.analysis.footprints.bias import Bias
from epibind.analysis.footprints.mixture import Mixture
from epibind.analysis.footprints.probability import Classifier
from epibind.analysis.footprints.sites import FLANK, CutMap, SiteCuts
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked

BATCH = 10_000
"""Sites that are scored at once: some 100 MB of features."""

_LEAST_FOR_A_DEPTH = 2000
"""Fewer cuts are an excerpt, whose depth says nothing of the sample's."""


@dataclass(frozen=True, eq=False)
class FootprintModel:
    mixture: Mixture
    shared_background: Array | None
    """One profile for all sites; None if each has its own, from its sequence."""
    classifier: Classifier
    bias: Bias | None
    """None for a model that was trained without a genome."""
    assay: str
    depth: float
    usual_ds: float | None
    """The median training site's, which pile-ups are brought down to; None to leave them be."""

    @property
    def width(self) -> int:
        return self.mixture.shapes.shape[1] - 2 * FLANK

    def flr(self, sites: SiteCuts) -> Array:
        sites = self._without_copies(sites, 1.0)
        return self.mixture.flr(sites.counts, backgrounds(sites, self.shared_background))

    def scores(self, sites: SiteCuts, scale: float = 1.0) -> dict[str, Array]:
        """Compute the scores by name. `scale` brings the counts to the training depth."""
        single = self._without_copies(sites, scale)
        flr = self.mixture.flr(single.counts, backgrounds(single, self.shared_background))
        return {"flr": flr, "ds": sites.ds} | self.classifier.probabilities(single, flr, scale)

    def _without_copies(self, sites: SiteCuts, scale: float) -> SiteCuts:
        return sites if self.usual_ds is None else sites.without_copies(self.usual_ds / scale)

    def to_dict(self) -> dict[str, Any]:
        shared = self.shared_background
        return {
            "assay": self.assay,
            "depth": self.depth,
            "usual_ds": self.usual_ds,
            "shapes": self.mixture.shapes.tolist(),
            "shares": self.mixture.shares.tolist(),
            "concentration": self.mixture.concentration,
            "shared_background": None if shared is None else shared.tolist(),
            "classifier": self.classifier.to_dict(),
            "bias": self.bias and self.bias.to_dict(),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        shapes, shares = (np.array(stored[name], float) for name in ("shapes", "shares"))
        shared, size = stored["shared_background"], shapes.shape[1]
        if len(shapes) != len(shares) or size <= 2 * FLANK or len(shared or shapes[0]) != size:
            raise ValueError("its profiles have the wrong shape")
        version, width = stored["format_version"], size - 2 * FLANK
        model = cls(
            mixture=Mixture(shapes, shares, float(stored["concentration"])),
            shared_background=None if shared is None else np.array(shared, float),
            classifier=Classifier.from_dict(stored["classifier"], version, width),
            bias=stored["bias"] and Bias.from_dict(stored["bias"]),
            assay=str(stored["assay"]),
            depth=float(stored["depth"]),
            usual_ds=None if version == 1 else float(stored["usual_ds"]),
        )
        model.scores(SiteCuts.blank(width))  # raises if the parts clash
        return model

    def __repr__(self) -> str:
        kind = "trained on ChIP peaks" if self.classifier.supervised else "unsupervised"
        return f"<FootprintModel of a {self.width} bp motif: {self.assay}, {kind}>"


def backgrounds(sites: SiteCuts, shared: Array | None) -> Array:
    return sites.expected if shared is None else np.tile(shared, (len(sites), 1))


def score_sites(
    models: Sequence[FootprintModel], choices: Array, sites: pl.DataFrame, cut_map: CutMap
) -> pl.DataFrame:
    """Score each site by the model that `choices` numbers for it."""
    cuts = cut_map.cuts
    scale = models[0].depth / cuts.depth if cuts.total >= _LEAST_FOR_A_DEPTH else 1.0
    table = sites.with_columns(choice=choices).with_row_index().sort("chrom", "start")
    batches = ordered_map(partial(_score_batch, models, cut_map, scale), table.iter_slices(BATCH))
    scores = (
        pl.concat(tracked(batches, "Scoring sites", -(-len(table) // BATCH)))
        .sort("index")
        .select(
            pl.col("flr").round(4) + 0.0, "ds", pl.exclude("index", "flr", "ds").round_sig_figs(6)
        )
    )
    return sites.select("chrom", "start", "end", "name", "score", "strand").hstack(scores)


def _score_batch(
    models: Sequence[FootprintModel], cut_map: CutMap, scale: float, batch: pl.DataFrame
) -> pl.DataFrame:
    sites, choices = cut_map.at(batch, models[0].width, models[0].bias), batch["choice"].to_numpy()
    tables = []
    for choice in np.unique(choices):
        chosen = choices == choice
        scores = models[choice].scores(sites[chosen], scale)
        tables.append(pl.DataFrame({"index": batch["index"].filter(chosen)} | scores))
    return pl.concat(tables)
