"""Which motifs of a library have sites in more of one set of sequences than of another."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from epibind.analysis.enrichment.library_scan import SITE_P_VALUES, GradedSites, LibraryScan
from epibind.analysis.enrichment.site_tests import SiteTester
from epibind.analysis.enrichment.strata import composition_features, propensity_strata
from epibind.genome.alu import without_alu
from epibind.genome.sequences import Sequences
from epibind.motifs.background import Background
from epibind.motifs.comparison import Library
from epibind.motifs.families import Identity
from epibind.motifs.motif import Motif
from epibind.runtime.jit import Array
from epibind.stats.folds import evenly_spaced
from epibind.stats.linear import q_values

KNOWN_Q_VALUE = 0.01
MOST_LETTERS = 4_000_000
_MOST_SEQUENCES = 25_000
"""These bound the time, and the memory of a table of motifs by sequences."""


class ComparedSet(NamedTuple):
    """One side of the comparison."""

    sequences: Sequences
    anchors: Array | None = None
    """Each sequence's summit, if sites may gather there."""
    groups: Array | None = None
    """Sequences that overlap or repeat one another share a number, and count as one."""

    def rows_within(self, letters: int) -> Array:
        """Choose one sequence of each group, or an even sample of about so many letters."""
        rows = np.arange(len(self.sequences))
        if self.groups is not None:
            rows = np.sort(np.unique(self.groups, return_index=True)[1])
        fitting = -(-len(rows) * letters // max(self.sequences.lengths[rows].sum(), 1))
        return rows[evenly_spaced(len(rows), min(fitting, _MOST_SEQUENCES))]

    def thinned(self, letters: int) -> ComparedSet:
        rows = self.rows_within(letters)
        return ComparedSet(
            self.sequences.take(rows), None if self.anchors is None else self.anchors[rows]
        )

    def cut_to(self, other: Sequences) -> ComparedSet:
        """Cut each sequence about its anchor to the other set's length at the same quantile.

        Longer sequences hold more matches by chance. Shorter ones stay as they are.
        """
        lengths = self.sequences.lengths
        quantiles = (lengths.argsort(kind="stable").argsort() + 0.5) / len(lengths)
        wanted = np.minimum(np.sort(other.lengths)[(quantiles * len(other)).astype(int)], lengths)
        anchors = lengths // 2 if self.anchors is None else self.anchors
        starts = (anchors - wanted // 2).clip(0, lengths - wanted)
        cut = self.sequences.crop(np.arange(len(lengths)), starts, starts + wanted)
        return ComparedSet(cut, None if self.anchors is None else anchors - starts, self.groups)


class KnownGroup(NamedTuple):
    """Enriched motifs that are alike, or that owe their excess to the same sites."""

    motif: Motif
    """The most significant one."""
    identity: Identity
    row: dict[str, Any]
    size: int


@dataclass(frozen=True, eq=False)
class KnownEnrichment:
    library: Library
    table: pl.DataFrame
    """A row for each motif, best first."""
    order: Array
    """Each row's place in the library."""
    sizes: tuple[int, int]
    """How many foreground and background sequences were counted."""
    shuffled: bool

    @property
    def enriched(self) -> pl.DataFrame:
        return self.table.filter(pl.col("q_value") <= KNOWN_Q_VALUE)

    @cached_property
    def groups(self) -> list[KnownGroup]:
        """List the groups of enriched motifs, best first."""
        groups = []
        for (_,), part in self.enriched.with_row_index().group_by("group", maintain_order=True):
            motif = self.library.motifs[self.order[part["index"][0]]]
            row = part.drop("index").row(0, named=True)
            groups.append(
                KnownGroup(motif, self.library.identify(motif.frequencies), row, len(part))
            )
        return groups

    def summary(self) -> dict[str, Any]:
        return {
            "library": self.library.source,
            "known_motifs": self.enriched.head(20).to_dicts(),
            "known_families": [
                group.row | group.identity.summary() | {"motifs": group.size}
                for group in self.groups
            ],
        }


@dataclass(frozen=True, eq=False)
class SiteCensus:
    """The best site of every library motif in the sequences of several sets, laid end to end."""

    library: Library
    sites: GradedSites
    features: Array
    lengths: Array
    anchors: Array | None

    @classmethod
    def of(cls, samples: list[ComparedSet], library: Library) -> Self:
        sequences = Sequences.concatenate([each.sequences.unmethylated() for each in samples])
        scan = LibraryScan(library.motifs, Background.of(sequences, None).frequencies)
        anchors = None
        if samples[0].anchors is not None:
            anchors = np.concatenate(
                [s.sequences.lengths // 2 if s.anchors is None else s.anchors for s in samples]
            )
        features = composition_features(sequences)
        return cls(library, scan.best_sites(sequences), features, sequences.lengths, anchors)

    def grades_for(self, choices: list[Array]) -> Array:
        """Give each motif the grade that best sets any one choice of sequences, by mask, apart."""
        tests = [self._tester(ours, ~ours).test_all(self.library.widths) for ours in choices]
        best = np.argmin([each.p_value for each in tests], axis=0)
        return np.array([each.grade for each in tests])[best, np.arange(len(best))]

    def _tester(
        self, ours: Array, theirs: Array, shuffled: bool = False, grades: Array | None = None
    ) -> SiteTester:
        used, cells = ours | theirs, np.full(len(ours), -1)
        cells[used] = 2 * propensity_strata(self.features[used], ours[used]) + theirs[used]
        return SiteTester(
            self.sites, cells, self.lengths, self.anchors, shuffled=shuffled, chosen_grades=grades
        )

    def compare(
        self, ours: Array, theirs: Array, *, shuffled: bool = False, grades: Array | None = None
    ) -> KnownEnrichment:
        """Test every motif for an excess in one choice of sequences, by mask, over another.

        Given `grades` make several comparisons count the same sites.
        """
        tester = self._tester(ours, theirs, shuffled, grades)
        tests = tester.test_all(self.library.widths)
        order = np.lexsort((-tests.strength, tests.p_value))
        q = q_values(tests.p_value)
        leaders = tester.leaders(order[q[order] <= KNOWN_Q_VALUE], tests, self.library)
        motifs, sizes = self.library.motifs, (int(ours.sum()), int(theirs.sum()))
        table = {
            "id": [motif.id for motif in motifs],
            "name": [motif.name for motif in motifs],
            "consensus": self.library.consensuses,
            "foreground": tests.foreground,
            "background": tests.background,
            "foreground_share": tests.foreground / sizes[0],
            "background_share": tests.background / sizes[1],
            "p_value": tests.p_value,
            "q_value": q,
            "family": pl.Series([each.label for each in self.library.lineages], dtype=pl.String),
            "fold": tests.fold.round(3),
            "centrality": pl.Series(tests.centrality.round(3), nan_to_null=True),
            "centrality_p_value": pl.Series(tests.centrality_p_value, nan_to_null=True),
            "site_p_value": np.array(SITE_P_VALUES)[tests.grade - 1],
            "group": pl.Series(
                [motifs[at].id if at >= 0 else None for at in leaders], dtype=pl.String
            ),
        }
        return KnownEnrichment(self.library, pl.DataFrame(table)[order], order, sizes, shuffled)


def known_enrichment(
    foreground: ComparedSet,
    background: ComparedSet,
    library: Library,
    *,
    shuffled: bool = False,
    letters: int = MOST_LETTERS,
) -> KnownEnrichment:
    """Test a library's motifs on an even sample of about so many `letters` of each set at most.

    Say if the background is `shuffled`: real DNA differs from its shuffles in many small ways.
    """
    samples = [
        foreground.cut_to(background.sequences).thinned(letters),
        background.cut_to(foreground.sequences).thinned(letters),
    ]
    if shuffled:
        samples[0] = samples[0]._replace(sequences=without_alu(samples[0].sequences.unmethylated()))
    census = SiteCensus.of(samples, library)
    ours = np.arange(len(census.lengths)) < len(samples[0].sequences)
    return census.compare(ours, ~ours, shuffled=shuffled)
