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
from epibind.analysis.footprints.sites import FLANK, SiteCuts
from epibind.genome.cuts import Cuts
from epibind.genome.source import Genome
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map

BACKGROUNDS = ("site", "bias", "de-novo", "flat")
_BATCH = 20_000
_LEAST_FOR_A_DEPTH = 2000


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

    @property
    def width(self) -> int:
        return self.mixture.shapes.shape[1] - 2 * FLANK

    def flr(self, sites: SiteCuts) -> Array:
        return self.mixture.flr(sites.counts, backgrounds(sites, self.shared_background))

    def scores(self, sites: SiteCuts, scale: float = 1) -> Array:
        """Rows of FLR, D-s and probability."""
        flr = self.flr(sites)
        return np.column_stack([flr, sites.ds, self.classifier.probabilities(sites, flr, scale)])

    def to_dict(self) -> dict[str, Any]:
        shared = self.shared_background
        return {
            "assay": self.assay,
            "depth": self.depth,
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
        model = cls(
            Mixture(shapes, shares, float(stored["concentration"])),
            None if shared is None else np.array(shared, float),
            Classifier.from_dict(stored["classifier"]),
            stored["bias"] and Bias.from_dict(stored["bias"]),
            str(stored["assay"]),
            float(stored["depth"]),
        )
        ones = np.ones((1, size))
        model.scores(SiteCuts(ones, ones, ones[:, :2], ones, ones[:, 0]))  # raises if parts clash
        return model

    def __repr__(self) -> str:
        kind = "trained on ChIP peaks" if self.classifier.supervised else "unsupervised"
        return f"<FootprintModel of a {self.width} bp motif: {self.assay}, {kind}>"


def backgrounds(sites: SiteCuts, shared: Array | None) -> Array:
    return sites.expected if shared is None else np.tile(shared, (len(sites), 1))


def score_sites(
    models: Sequence[FootprintModel],
    choices: Array,
    sites: pl.DataFrame,
    cuts: Cuts,
    genome: Genome | None,
) -> pl.DataFrame:
    """Each site by the model that `choices` numbers for it."""
    scale = models[0].depth / cuts.depth if cuts.total >= _LEAST_FOR_A_DEPTH else 1.0
    table = sites.with_columns(choice=choices).with_row_index().sort("chrom", "start")
    work = partial(_score_batch, models, cuts, genome, scale)
    scores = np.empty((len(sites), 3))
    scores[table["index"]] = np.vstack([scores[:0], *ordered_map(work, table.iter_slices(_BATCH))])
    return sites.select("chrom", "start", "end", "name", "score", "strand").with_columns(
        flr=scores[:, 0].round(4) + 0.0,
        ds=scores[:, 1].astype(np.int64),
        probability=pl.Series(scores[:, 2]).round_sig_figs(6),
    )


def _score_batch(
    models: Sequence[FootprintModel],
    cuts: Cuts,
    genome: Genome | None,
    scale: float,
    batch: pl.DataFrame,
) -> Array:
    sites = SiteCuts.at(batch, models[0].width, cuts, genome, models[0].bias)
    scores, choices = np.empty((len(sites), 3)), batch["choice"].to_numpy()
    for choice in np.unique(choices):
        scores[choices == choice] = models[choice].scores(sites[choices == choice], scale)
    return scores
