"""Find the repeats that would pass for motifs, and name them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from epibind.analysis.discovery.artefacts import Artefact
from epibind.analysis.discovery.centrality import gathers
from epibind.analysis.discovery.examples import Examples, TwoSets
from epibind.analysis.discovery.significance import Enrichment
from epibind.genome.alphabet import N, decode, reverse_complement
from epibind.genome.alu import alu_copies, places_within
from epibind.runtime.jit import Array, kernel

_LONGEST_UNIT = 4
"""Longer units are rare, and resemble the direct repeats that dimers bind."""

_REPEATED_LETTERS = 8
"""A run is a repeat if this many letters follow its first unit. That spares the sites of SRF
(six A), the TATA box and the GC box, and is met by chance once in 65,000 positions."""

_BOUND_SHARE = 0.2
"""A repeat at the summits of this share of peaks may be what is bound, as by GAGA factor."""


@dataclass(frozen=True)
class CommonRepeats:
    """What is hidden from the start: Alu, and tandem repeats but for the `spared` units."""

    spared: frozenset[str]
    enriched: dict[str, Artefact]
    """The names of the hidden ones that are commoner in the peaks, such as (CA)n."""

    @classmethod
    def of(cls, sets: TwoSets, p_value: float) -> CommonRepeats:
        peaks, spared = sets.peaks, set()
        elsewhere = {unit: rows for unit, rows, _, _ in _runs_by_unit(sets.negatives)}
        holders = {("Alu", Artefact.ALU): [alu_copies(part.sequences)[0] for part in sets]}
        for unit, rows, starts, ends in _runs_by_unit(peaks):
            middles = (starts + ends) // 2 - peaks.sequences.starts[rows]
            if len(set(rows)) >= _BOUND_SHARE * len(peaks) and gathers(peaks, rows, middles):
                spared.add(unit)
            else:
                holders[f"({unit})n", Artefact.SIMPLE_REPEAT] = [
                    rows,
                    elsewhere.get(unit, rows[:0]),
                ]
        counts = {
            repeat: Enrichment(len(set(rows)), len(peaks), len(set(others)), len(sets.negatives))
            for repeat, (rows, others) in holders.items()
        }
        ranked = sorted(counts, key=lambda repeat: -counts[repeat].peaks_with_site)
        return cls(frozenset(spared), dict(r for r in ranked if counts[r].p_value <= p_value))

    def places(self, examples: Examples) -> Array:
        runs = [run[2:] for run in _runs_by_unit(examples) if run[0] not in self.spared]
        runs.append(alu_copies(examples.sequences)[1:])
        return places_within(*np.concatenate(runs, axis=1))


def _runs_by_unit(examples: Examples) -> Iterator[tuple[str, Array, Array, Array]]:
    """Yield each unit with its runs' rows, and their starts and ends in the letters."""
    sequences = examples.sequences.unmethylated()
    starts, ends, codes = _tandem_runs(sequences.letters).T
    rows = np.searchsorted(sequences.bounds, starts, side="right") - 1
    distinct, members = np.unique(codes, return_inverse=True)
    units = [_unit(int(code)) for code in distinct]
    for unit in sorted(set(units) - {""}):
        chosen = np.array([other == unit for other in units])[members]
        yield unit, rows[chosen], starts[chosen], ends[chosen]


@cache
def _unit(code: int) -> str:
    """Name a unit whatever its phase and strand. One that repeats a shorter unit has no name."""
    letters = np.array([int(digit) for digit in np.base_repr(code, 4)[1:]], np.uint8)
    if len({decode(np.roll(letters, shift)) for shift in range(len(letters))}) < len(letters):
        return ""
    strands = letters, reverse_complement(letters)
    return min(decode(np.roll(strand, shift)) for strand in strands for shift in range(len(strand)))


@kernel
def _tandem_runs(letters: Array) -> Array:
    """List start, end and unit. A unit is its letters as digits in base 4, after a leading 1."""
    runs, count = np.empty((_LONGEST_UNIT * len(letters) // _REPEATED_LETTERS, 3), np.int64), 0
    for period in range(1, _LONGEST_UNIT + 1):
        repeated, later = 0, letters[period:]
        for at in range(len(later)):
            repeats = (later[at] == letters[at]) & (later[at] != N)
            if repeated >= _REPEATED_LETTERS and not repeats:
                unit = 1
                for letter in letters[at : at + period]:
                    unit = 4 * unit + letter
                runs[count, 0], runs[count, 1], runs[count, 2] = at - repeated, at + period, unit
                count += 1
            repeated = (repeated + 1) * repeats
    return runs[:count]
