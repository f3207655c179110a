"""What is learned of the sequence from peaks: a table of words, and tuned motifs.

Such a fit scores its own peaks far too well. So there is one for each fold, and a place is only
ever read by a fit that never saw it: in training, in testing, and when the model is applied.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import polars as pl

from epibind.analysis.prediction.folds import UNTRAINED
from epibind.motifs.motif import Motif
from epibind.motifs.scoring import Scorer
from epibind.motifs.sequence_model.words import WordTable

_LAYOUT = pl.Schema({"chrom": pl.String, "start": pl.Int64, "end": pl.Int64, "fold": pl.Int64})


@dataclass(frozen=True, eq=False)
class SequenceFit:
    motifs: Mapping[str, Motif]
    """By the name of their features."""
    words: WordTable | None

    @cached_property
    def scorers(self) -> dict[str, Scorer]:
        return {name: motif.scorer().compiled() for name, motif in self.motifs.items()}

    def to_dict(self) -> dict[str, Any]:
        return {
            "motifs": {name: motif.to_dict() for name, motif in self.motifs.items()},
            "words": self.words and self.words.to_dict(),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        motifs = {name: Motif.from_dict(motif) for name, motif in dict(stored["motifs"]).items()}
        return cls(motifs, stored["words"] and WordTable.from_dict(stored["words"]))


@dataclass(frozen=True, eq=False)
class FoldFits:
    layout: pl.DataFrame
    """The stretches that were trained on, sorted, each with its fold."""
    by_fold: Mapping[int, SequenceFit]
    """Each fold's fit to the other folds; `UNTRAINED` has the fit to all."""

    @classmethod
    def none(cls) -> Self:
        return cls(pl.DataFrame(schema=_LAYOUT), {UNTRAINED: SequenceFit({}, None)})

    def to_dict(self) -> dict[str, Any]:
        return {
            "layout": self.layout.to_dict(as_series=False),
            "by_fold": {str(fold): fit.to_dict() for fold, fit in self.by_fold.items()},
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        fits = {
            int(fold): SequenceFit.from_dict(fit) for fold, fit in dict(stored["by_fold"]).items()
        }
        rows = zip(*(stored["layout"][name] for name in _LAYOUT), strict=True)
        typed = [(str(chrom), int(start), int(end), int(fold)) for chrom, start, end, fold in rows]
        layout = pl.DataFrame(typed, _LAYOUT, orient="row").sort("chrom", "start")
        if not {UNTRAINED, *layout["fold"]} <= fits.keys():
            raise ValueError("a fold lacks its fit")
        return cls(layout, fits)
