"""Loading the sites of many motifs, and matching a sheet's peaks to them."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from epibind.analysis.footprints.sites import CutMap
from epibind.analysis.footprints.study import Factor
from epibind.analysis.footprints.training import LEAST_SITES
from epibind.commands.footprint_train.inputs import Intervals
from epibind.commands.shared.cuts import TableInput
from epibind.commands.shared.sites import site_width
from epibind.formats.text import FilePath
from epibind.genome.contigs import first_few
from epibind.genome.source import Genome
from epibind.motifs.motif import is_called
from epibind.runtime.errors import InputError
from epibind.study import Study


@dataclass(frozen=True, eq=False)
class FactorFiles:
    sites: Intervals
    widths: dict[str, int]
    """By motif, as are the peaks."""
    peaks: dict[str, list[Intervals]]

    @classmethod
    def load(cls, sites: TableInput, sheet: FilePath | None, genome: Genome | None) -> Self:
        given = Intervals.load(sites, "sites", genome)
        names = given.table["name"]
        if names.has_nulls() or not (names.unique_counts() >= LEAST_SITES).any():
            raise InputError(
                f"no name recurs at {LEAST_SITES} sites. Name every site by its motif, as "
                "`epibind scan` does.",
                given.path,
            )
        widths = {
            str(name): site_width(table, given.path)
            for (name,), table in given.table.group_by("name", maintain_order=True)
        }
        return cls(given, widths, {} if sheet is None else _peaks(sheet, list(widths), genome))

    @property
    def motifs(self) -> list[str]:
        return list(self.widths)

    def factors(self, cut_map: CutMap, blacklist: pl.DataFrame | None) -> list[Factor]:
        """Make a factor of each motif. The peaks of all its rows are pooled."""
        sites = self.sites.beside(cut_map, blacklist)
        by_motif, factors = sites.partition_by("name", as_dict=True), []
        for name, width in self.widths.items():
            peaks = [each.beside(cut_map, blacklist) for each in self.peaks.get(name, ())]
            pooled = pl.concat(peaks, how="diagonal_relaxed") if peaks else None
            factors.append(Factor(name, by_motif.get((name,), sites.clear()), width, pooled))
        return factors


def _peaks(sheet: FilePath, motifs: list[str], genome: Genome | None) -> dict[str, list[Intervals]]:
    peaks: dict[str, list[Intervals]] = {}
    peak_sets = Study.read(sheet, ["factor", "peaks"]).peak_sets(by_condition=False)
    if len(conditions := {each.condition for each in peak_sets} - {""}) > 1:
        raise InputError(
            f"its peaks are from several conditions ({first_few(sorted(conditions))}), but the cuts "
            "are one sample's. Keep only the rows of that sample's condition.",
            sheet,
        )
    for each in peak_sets:
        key = each.sample.row.fields.get("motif", each.factor)
        if not (matching := [motif for motif in motifs if is_called(motif, key)]):
            raise each.sample.row.error(
                f"no site is named {key!r}; the names are {first_few(motifs)}. Put the factor's "
                "motif in a column 'motif'."
            )
        loaded = Intervals.load(each.peaks, "peaks", genome)
        for motif in matching:
            peaks.setdefault(motif, []).append(loaded)
    return peaks
