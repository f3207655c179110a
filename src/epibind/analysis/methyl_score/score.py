"""The Methyl-score: one minus the methylation at a site."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from epibind.analysis.methyl_score.trained import TrainedScore
from epibind.genome.contigs import ContigNames
from epibind.genome.methylome import Methylome
from epibind.genome.placement import ContigTally
from epibind.runtime.errors import InputError
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import announce, remark


@dataclass(frozen=True, eq=False)
class SiteScorer:
    counted: Methylome
    """The CpGs that enter the Methyl-score."""
    window: int
    statistic: str
    trained: tuple[TrainedScore, Methylome] | None = None
    """A model, with all the CpGs that it may draw on."""

    def batches(self, sites: Iterable[pl.DataFrame], path: str | None) -> Iterator[pl.DataFrame]:
        """Yield every site, in order, and fail at the end if none could have been scored."""
        contigs = ContigTally(self.counted.contigs, path, "sites", "methylome")
        predicted, unmeasured = False, 0
        for table in ordered_map(self._score, sites):
            announce("Scoring sites")
            contigs.renamed(table.select("chrom"))
            unmeasured += table["methyl_score"].null_count()
            predicted |= self.trained is None or table["probability"].is_not_null().any()
            yield table
        elsewhere = contigs.finish()
        if unmeasured > elsewhere:
            remark(
                f"{unmeasured - elsewhere:,} of {contigs.placed + elsewhere:,} sites have no "
                "measured CpG, and so no Methyl-score."
            )
        if self.trained and contigs.placed and not predicted:
            known = ", ".join(self.trained[0].site_names[:3])
            raise InputError(
                f"no site has a score and the name of a motif that the model knows ({known}).", path
            )

    @cached_property
    def _names(self) -> ContigNames:
        return ContigNames(self.counted.contigs)

    def _score(self, sites: pl.DataFrame) -> pl.DataFrame:
        placed = self._names.renamed(sites)
        counts, levels = self.counted.summarise(placed, self.statistic, self.window)
        table = sites.select("chrom", "start", "end", "name", "score", "strand").with_columns(
            n_cpgs=counts, methyl_score=pl.Series((1 - levels).round(6), nan_to_null=True)
        )
        if self.trained:
            model, methylome = self.trained
            probability = model.probabilities(placed, methylome).round(6)
            return table.with_columns(probability=pl.Series(probability, nan_to_null=True))
        return table
