"""How a motif, or a sequence model, judges a change of sequence."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from epibind.genome.alphabet import N
from epibind.genome.edits import Edits
from epibind.genome.sequences import Sequences
from epibind.motifs.best_sites import best_site_columns
from epibind.motifs.p_values import Tail
from epibind.motifs.scoring import Scorer
from epibind.motifs.sequence_model import SequenceModel
from epibind.motifs.sequence_model.features import METHYLATION_TRACKS
from epibind.motifs.sequence_model.model import BLOCK, probability
from epibind.runtime.jit import Array, kernel

_BINDING_POWER = 0.25
"""Matrices overstate differences in affinity: measured binding follows this power of the odds."""

_NEGLIGIBLE_BITS = 20
_LOG_2 = float(np.log(2))
_DIGITS = 4


class EffectPredictor(Protocol):
    @property
    def label(self) -> str: ...

    @property
    def reach(self) -> int:
        """Give the letters that it needs on either side of a change."""
        ...

    def effects(self, edits: Edits) -> Array:
        """Give the change in predicted binding; NaN where either allele cannot be scored."""
        ...

    def columns(self, edits: Edits, origins: Array) -> dict[str, pl.Series]:
        """Give its columns of the table, with an unrounded `effect` last.

        `origins` says where each of the edits starts on its contig.
        """
        ...


@dataclass(frozen=True, eq=False)
class MotifPredictor:
    label: str
    scorer: Scorer
    tail: Tail

    @property
    def reach(self) -> int:
        return self.scorer.width - 1

    def effects(self, edits: Edits) -> Array:
        before, after, _ = edits.near(self.reach)
        return self._binding(after) - self._binding(before)

    def columns(self, edits: Edits, origins: Array) -> dict[str, pl.Series]:
        before, after, first = edits.near(self.reach)
        columns: dict[str, pl.Series] = {}
        for allele, sequences in (("ref", before), ("alt", after)):
            best = best_site_columns(self.scorer, sequences, origins + first)
            p_values = self.tail.p_values_of(best["score"].to_numpy())
            best["p_value"] = pl.Series(p_values, nan_to_null=True)
            best["score"] = best["score"].round(_DIGITS)
            columns |= {f"{allele}_{name}": values for name, values in best.items()}
        columns["change"] = (columns["alt_score"] - columns["ref_score"]).round(_DIGITS)
        columns["effect"] = pl.Series(self._binding(after) - self._binding(before))
        leading = ("ref_score", "alt_score", "change", "ref_p_value", "alt_p_value")
        return {name: columns[name] for name in dict.fromkeys([*leading, *columns])}

    def _binding(self, sequences: Sequences) -> Array:
        return _summed_odds(self.scorer.score_sequences(sequences), sequences.bounds)


@dataclass(frozen=True, eq=False)
class ModelPredictor:
    """Scores the window that is centred on the change."""

    model: SequenceModel

    @property
    def label(self) -> str:
        return self.model.name

    @property
    def reach(self) -> int:
        return self.model.window // 2

    def effects(self, edits: Edits) -> Array:
        before, after = self._scores(edits)
        return after - before

    def columns(self, edits: Edits, origins: Array) -> dict[str, pl.Series]:
        before, after = self._scores(edits)
        columns = {
            "ref_score": before,
            "alt_score": after,
            "change": after - before,
            "ref_probability": probability(before),
            "alt_probability": probability(after),
        }
        rounded = {
            name: pl.Series(values.round(_DIGITS), nan_to_null=True)
            for name, values in columns.items()
        }
        return rounded | {"effect": pl.Series(after - before)}

    def windows(self, edits: Edits) -> tuple[Sequences, Sequences, Array]:
        """Give both alleles the same flanks, as long as the window allows; also give the starts."""
        window = self.model.window
        longer = np.maximum(edits.before.lengths, edits.after.lengths)
        changed = longer - edits.kept_left - edits.kept_right
        before, after, first = edits.near(np.maximum(window - changed, 0) // 2)
        if changed.max(initial=0) > window:
            rows, ends = np.arange(len(before)), np.full(len(before), window)
            before, after = before.crop(rows, 0, ends), after.crop(rows, 0, ends)
        return before, after, first

    def _scores(self, edits: Edits) -> tuple[Array, Array]:
        model = self.model
        windows = self.windows(edits)[:2]
        before, after = (
            np.hstack(
                [model.sums(block) for _, block in allele.blocks(BLOCK)] or [model.sums(allele)]
            )
            for allele in windows
        )
        if model.features.usual_level is not None:
            # The level of a region goes with binding, but one allele or CpG does not set it.
            after[-METHYLATION_TRACKS:] = before[-METHYLATION_TRACKS:]
        is_known = windows[0].composition[:, N] < windows[0].lengths
        ref, alt = (
            np.where(is_known, model.of_sums(list(sums)), np.nan) for sums in (before, after)
        )
        return ref.astype(float), alt.astype(float)


@kernel
def _summed_odds(scores: Array, bounds: Array) -> Array:
    """Raise each sequence's odds, summed over windows and strands, to `_BINDING_POWER`."""
    binding = np.full(len(bounds) - 1, np.nan)
    for row in range(len(binding)):
        windows = scores[bounds[row] : bounds[row + 1]].reshape(-1)
        best, total = np.float32(-np.inf), 0.0
        for at in range(len(windows)):
            best = max(best, windows[at])
        for at in range(len(windows)):
            if windows[at] > best - _NEGLIGIBLE_BITS:
                total += np.exp(_LOG_2 * (windows[at] - best))
        if total:
            binding[row] = np.exp(_BINDING_POWER * (_LOG_2 * best + np.log(total)))
    return binding
