"""The one check that rows fit a genome, a methylome or a set of reads."""

from collections import Counter
from collections.abc import Iterable, Mapping

import polars as pl

from epibind.genome.contigs import ContigNames, first_few
from epibind.genome.source import Genome
from epibind.runtime.errors import GenomeMismatch
from epibind.runtime.progress import remark


class ContigTally:
    """Gives rows the names of the `contigs`, batch by batch, and counts those that lie elsewhere.

    In messages, `rows` is what the rows are, and `where` is what has the contigs.
    """

    def __init__(
        self, contigs: Iterable[str], path: str | None, rows: str, where: str = "genome"
    ) -> None:
        self._names = ContigNames(contigs)
        self._path, self._rows, self._where = path, rows, where
        self._absent: Counter[str] = Counter()
        self.placed = 0

    @property
    def elsewhere(self) -> int:
        return self._absent.total()

    def resolve(self, name: str, count: int) -> str | None:
        """Count that many rows of one contig, and return its name among the contigs."""
        if (chrom := self._names.resolve(name)) is None:
            self._absent[name] += count
        else:
            self.placed += count
        return chrom

    def renamed(self, table: pl.DataFrame) -> pl.DataFrame:
        """Count the rows, and keep all. Those that lie elsewhere keep their contigs' names."""
        found = self._resolve_all(table)
        changed = {name: chrom for name, chrom in found.items() if chrom not in (None, name)}
        return table.with_columns(pl.col("chrom").replace(changed)) if changed else table

    def kept(self, table: pl.DataFrame) -> pl.DataFrame:
        """Count the rows, and keep only those on the contigs."""
        found = self._resolve_all(table)
        if all(name == chrom for name, chrom in found.items()):
            return table
        chrom = pl.col("chrom").replace_strict(found, return_dtype=pl.String)
        return table.with_columns(chrom).drop_nulls("chrom")

    def require_some(self) -> None:
        """Refuse rows that all lie elsewhere."""
        if self._absent and not self.placed:
            self._names.shared(self._absent, self._path, self._where)

    def finish(self) -> int:
        """Refuse rows that all lie elsewhere, or else say and return how many do."""
        self.require_some()
        if self._absent:
            contigs = first_few(name for name, _ in self._absent.most_common())
            where = f"lie on contigs that are not in the {self._where} ({contigs})"
            left_out(self.elsewhere, self.elsewhere + self.placed, self._rows, where, self._path)
        return self.elsewhere

    def _resolve_all(self, table: pl.DataFrame) -> dict[str, str | None]:
        runs = table["chrom"].rle().struct.unnest()  # far fewer than the rows, which come sorted
        counts = runs.group_by("value", maintain_order=True).sum()
        return {name: self.resolve(name, count) for name, count in counts.iter_rows()}


def left_out(count: int, total: int, rows: str, reason: str, path: str | None = None) -> None:
    """Say that `count` of the `total` `rows` (a plural noun) cannot be used, if there are any.

    The `reason` continues the sentence, as in "are mostly N".
    """
    if count:
        share = f"{count / total:.0%}" if count >= total / 100 else "under 1%"
        said = f"{count:,} of {total:,} {rows} ({share}) {reason}, and cannot be used."
        remark(f"{path}: {said}" if path else said)


def named_like(
    contigs: Iterable[str],
    table: pl.DataFrame,
    path: str | None,
    where: str,
    rows: str = "intervals",
) -> pl.DataFrame:
    """Rename a table's contigs to those of something without lengths, such as reads."""
    tally = ContigTally(contigs, path, rows, where)
    table = tally.renamed(table)
    tally.finish()
    return table


def placed_on(
    genome: Genome | Mapping[str, int],
    intervals: pl.DataFrame,
    path: str | None = None,
    rows: str = "intervals",
) -> pl.DataFrame:
    """Rename the intervals' contigs to the genome's, once they are shown to fit that genome.

    Every row is kept, and a remark counts those that lie off the genome.
    """
    lengths = genome if isinstance(genome, Mapping) else genome.lengths
    intervals = named_like(lengths, intervals, path, "genome", rows)
    ends = contig_ends(intervals, lengths)
    beyond = intervals.filter(pl.col("start") >= ends)
    # A few may be slips of a lift-over; more mean another build.
    if len(beyond) > min(max(10, ends.count() / 500), ends.count() / 2):
        chrom, start = beyond.select("chrom", "start").row(0)
        raise GenomeMismatch(
            f"{len(beyond):,} {rows} lie past the end of their contig, such as "
            f"{chrom}:{start:,} ({chrom} has {lengths[chrom]:,} bases). Give the genome "
            "build that they are for.",
            path,
        )
    left_out(len(beyond), len(intervals), rows, "lie past the end of their contig", path)
    return intervals


def contig_ends(table: pl.DataFrame, lengths: Mapping[str, int]) -> pl.Series:
    """Look up the length of each row's contig; null where it is not among the `lengths`."""
    present = {name: lengths.get(name) for name in table["chrom"].unique()}
    return table["chrom"].replace_strict(present, return_dtype=pl.Int64).cast(pl.Int64)
