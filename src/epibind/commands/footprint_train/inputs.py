"""Loading and checking the inputs of `footprint train` and `footprint batch`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl

from epibind.analysis.footprints.bias import Bias
from epibind.analysis.footprints.open_regions import open_regions
from epibind.analysis.footprints.pile_ups import find_pile_ups
from epibind.analysis.footprints.sites import CutMap
from epibind.analysis.footprints.study import TrainingSample
from epibind.analysis.footprints.training import TrainingSettings
from epibind.commands.shared.cuts import CutFiles, TableInput, load_blacklist, outside
from epibind.commands.shared.inputs import as_paths, load_intervals, path_of, stem_of
from epibind.formats.text import FilePath
from epibind.genome.contigs import ContigNames
from epibind.genome.placement import named_like, placed_on
from epibind.genome.source import Genome
from epibind.runtime.errors import OptionError


@dataclass(frozen=True, eq=False)
class Intervals:
    """A table that is checked against the genome at once, and against the reads when they are in."""

    table: pl.DataFrame
    path: str | None
    rows: str
    """What the rows are, for messages."""

    @classmethod
    def load(cls, given: TableInput, rows: str, genome: Genome | None) -> Self:
        return cls.of(load_intervals(given), path_of(given), rows, genome)

    @classmethod
    def of(cls, table: pl.DataFrame, path: str | None, rows: str, genome: Genome | None) -> Self:
        table = table.with_columns(given_chrom="chrom")
        return cls(placed_on(genome, table, path, rows) if genome else table, path, rows)

    def beside(self, cut_map: CutMap, blacklist: pl.DataFrame | None = None) -> pl.DataFrame:
        """Name the contigs as the cuts do, count the rows without reads, and drop the banned."""
        table, genome = self.table, cut_map.genome
        if genome is not None:  # the rows off the genome are counted already
            table = table.filter(pl.col("chrom").is_in(list(genome.lengths)))
        named_like(cut_map.cuts.contigs, table, self.path, "reads", self.rows)
        renamed = ContigNames(cut_map.cuts.contigs).renamed(self.table)
        return outside(blacklist, renamed, self.rows, self.path)


def training_settings(
    background: str | None, overdispersion: bool, seed: int, *, has_genome: bool, has_bias: bool
) -> TrainingSettings:
    background = background or ("site" if has_genome else "de-novo")
    if not has_genome and (has_bias or background in ("site", "bias")):
        raise OptionError("A bias is read off the sequence, so it needs a --genome.")
    return TrainingSettings(background, overdispersion, seed)


def read_sample(
    files: CutFiles,
    genome: Genome | None,
    *,
    name: str | None,
    bias: Bias | None,
    regions: TableInput | None,
    blacklist: TableInput | None,
) -> tuple[TrainingSample, pl.DataFrame | None]:
    """Read the cuts, and find what all factors share. Also return the blacklist."""
    given = None if regions is None else Intervals.load(regions, "regions", genome)
    banned = load_blacklist(blacklist, genome)
    cuts = files.read(genome)
    cut_map = CutMap(cuts, genome, find_pile_ups(cuts, genome))
    found = (
        given.beside(cut_map) if given else open_regions(cuts, genome.lengths if genome else None)
    )
    return TrainingSample(name or files.name, cut_map, found, bias), banned


def factor_name(sites: pl.DataFrame, path: str | None) -> str:
    """Name the factor after the sites' one name, or else after their file."""
    names = sites["name"].drop_nulls().unique().to_list()
    if len(names) == 1 and names[0] not in (".", ""):
        return str(names[0])
    return stem_of(path) if path else "this motif"


def named_peaks(
    cobinders: Sequence[FilePath] | Mapping[str, TableInput],
) -> Mapping[str, TableInput]:
    """Name files by their stems, or by their paths if the stems clash."""
    if isinstance(cobinders, Mapping):
        return cobinders
    paths = as_paths(cobinders)
    stems = [*map(stem_of, paths)]
    return dict(
        zip(stems if len(set(stems)) == len(stems) else map(str, paths), paths, strict=True)
    )
