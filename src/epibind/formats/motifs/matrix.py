"""A matrix as a file gives it, checked and made into a motif."""

import math
import re
from dataclasses import dataclass, field

import numpy as np

from epibind.formats.text import FilePath
from epibind.genome.alphabet import METHYL, PLAIN
from epibind.motifs.models import MAX_WIDTH, ROUNDING, MarkovModel
from epibind.motifs.motif import Motif
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array

ASSUMED_SITES = 20
"""As in MEME, for a probability matrix that does not say how many sites it rests on."""

ASSUMED_METHYLATED_SHARE = 0.03


@dataclass
class Matrix:
    path: FilePath
    line: int
    id: str
    name: str = ""
    rows: list[list[float]] = field(default_factory=list)
    from_homer: bool = False

    def error(self, problem: str, line: int | None = None) -> InputError:
        label = f"{self.id} {self.name}".strip()
        return InputError(f"motif {label}: {problem}", self.path, line or self.line)

    def add_row(self, fields: list[str], line: int, size: int | None = None) -> None:
        try:
            row = [float(text.replace(",", ".")) for text in fields]
        except ValueError:
            row = [np.nan]
        if not math.isfinite(sum(row)):
            raise self.error("this row must hold only numbers.", line)
        size = size or len(self.rows[0] if self.rows else row)
        if len(row) != size:
            raise self.error(f"this row must have {size} values, not {len(row)}.", line)
        self.rows.append(row)

    def in_order(self, values: Array, letters: str) -> Array:
        """Columns labelled `letters`, as ACGT or ACGTMH."""
        letters = letters.upper().replace("U", "T")
        for alphabet in (PLAIN, METHYL):
            if sorted(letters) == sorted(alphabet.letters):
                return values[:, [letters.index(letter) for letter in alphabet.letters]]
        raise self.error(f"its letters must be ACGT or ACGTMH, not {letters}.")

    def motif(self, values: Array, sites: float | None = None, share: float | None = None) -> Motif:
        """From counts or probabilities, one row per position."""
        if not 0 < len(values) <= MAX_WIDTH:
            raise self.error(f"it has {len(values)} positions, and must have 1 to {MAX_WIDTH}.")
        totals = values.sum(axis=1)
        if values.min() < 0 or totals.min() <= 0:
            raise self.error(
                "counts or probabilities cannot be negative, or all zero at a position."
            )
        share = (share or ASSUMED_METHYLATED_SHARE) if values.shape[1] == METHYL.size else None
        name = self.name or self.id
        if np.abs(totals - 1).max() > ROUNDING:
            if totals.max() < 1.5:
                raise self.error(
                    f"its probabilities sum to {totals[np.abs(totals - 1).argmax()]:.3g}, not 1."
                )
            return Motif.from_counts(self.id, name, values, share)
        if values.min() == 0:
            return Motif.from_counts(self.id, name, values * (sites or ASSUMED_SITES), share)
        count = round(sites) if sites else None
        return Motif(self.id, name, MarkovModel.pwm(values), values / totals[:, None], count, share)


def matrix_fields(line: str) -> list[str]:
    """Commas separate values unless something else does, in which case they are decimal."""
    fields = re.sub(r",(\s|$)|[][|;:]", " ", line).split()
    return [part for part in fields[0].split(",") if part] if len(fields) == 1 else fields
