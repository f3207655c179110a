"""The bias that a sample is corrected for: a given table if it fits the cuts, or else their own."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from epibind.analysis.footprints.bias import AT_CUT, WORD, Bias, CutSample
from epibind.genome.cuts import Cuts
from epibind.genome.source import Genome
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.runtime.progress import announce

LEAST_CUTS = 2000
_LEAST_TO_CHECK, _PLENTY = 10_000, 100_000
_ROUGH_AGREEMENT, _CLOSE_AGREEMENT = 0.5, 0.75
"""With few cuts, whose own bias is only roughly known, and with plenty."""

_NAKED_WINDOWS = 1_000_000


@dataclass(frozen=True, eq=False)
class ChosenBias:
    bias: Bias
    source: str
    agreement: float | None = None
    """The correlation of a given table's log propensities with the sample's own."""

    @property
    def notes(self) -> list[str]:
        if self.agreement is None or self.source != "sample":
            return []
        return [
            f"The given bias does not match these cuts (r = {self.agreement:.2f}): it is for "
            "another enzyme or protocol. Their own bias was used instead."
        ]

    def summary(self) -> dict[str, Any]:
        return {"source": self.source, "agreement": self.agreement}


def choose_bias(
    cuts: Cuts, genome: Genome, given: Bias | None, sites: pl.DataFrame | None = None
) -> ChosenBias:
    """Measure the bias away from the `sites`, whose protection would pass for that of their words."""
    announce("Measuring the cleavage bias")
    sample = CutSample.draw(cuts, genome, without=sites)
    measured = sample.fit(Bias.flat())
    if given is None:
        return ChosenBias(measured, "sample")
    is_table, agreement = len(given.tables) == 1, None
    if sample.size >= _LEAST_TO_CHECK:
        register = _register(given, measured) if is_table else given.register
        alike = measured if register == AT_CUT else sample.fit(Bias.flat(register))
        occurrences = sample.tallies(Bias.flat(register, flanks=False))[1, 0]
        agreement = _log_correlation(given.tables[0], alike.tables[0], occurrences)
        if agreement < (_CLOSE_AGREEMENT if sample.size >= _PLENTY else _ROUGH_AGREEMENT):
            return ChosenBias(measured, "sample", agreement)
        given = Bias(given.tables, register)
    if is_table:
        start = Bias(np.vstack([given.tables, Bias.flat().tables[1:]]), given.register)
        given = sample.fit(start, keep_first=True)
    return ChosenBias(given, "table" if is_table else "model", agreement)


def propensity_table(cuts: Cuts, genome: Genome, mappable: pl.DataFrame | None) -> pl.DataFrame:
    """Make the paper's table of each 6-mer's rate of cleavage, relative to the average."""
    announce("Measuring the cleavage bias")
    sample = CutSample.draw(cuts, genome, _NAKED_WINDOWS, only=mappable)
    if sample.size < LEAST_CUTS:
        raise InputError(
            f"Only {sample.size:,.0f} usable cuts were found, and a bias needs {LEAST_CUTS:,}. "
            "Give more reads."
        )
    bias = sample.fit(Bias.flat(flanks=False))
    return word_table(bias).with_columns(cuts=sample.tallies(bias)[0, 0].round(1))


def word_table(bias: Bias) -> pl.DataFrame:
    words = ["".join(letters) for letters in product("ACGT", repeat=WORD)]
    return pl.DataFrame({"kmer": words, "propensity": bias.tables[0].round(5)})


def _register(table: Bias, measured: Bias) -> int:
    """Find which letter of the table's 6-mers is cut, since published tables do not agree."""
    wanted = _letter_effects(table.tables[0])
    seen = np.vstack([_letter_effects(measured.tables[index]) for index in (1, 0, 2)])
    shifts = sorted(range(-2, 6), key=abs)
    fits = np.array([(wanted * seen[WORD + shift :][:WORD]).sum() for shift in shifts])
    return AT_CUT + shifts[int(fits.argmax())]


def _letter_effects(table: Array) -> Array:
    logs = np.log(table).reshape((4,) * WORD)
    means = [np.moveaxis(logs, axis, 0).reshape(4, -1).mean(axis=1) for axis in range(WORD)]
    return np.array(means) - logs.mean()


def _log_correlation(first: Array, second: Array, weights: Array) -> float:
    moments = np.cov(np.log([first, second]), aweights=weights)
    return float(moments[0, 1] / np.sqrt(max(moments[0, 0] * moments[1, 1], 1e-12)))
