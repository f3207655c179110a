"""Which motifs' sites are more bound in one condition than in another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from epibind.analysis.footprints.contrasts import (
    Change,
    Groups,
    accessibility,
    change_of,
    cluster_sums,
    protection_terms,
    region_folds,
    replicate_scatter,
    two_sided,
)
from epibind.analysis.footprints.library_sites import Sample, find_sites
from epibind.genome.alphabet import strand_signs
from epibind.genome.source import Genome
from epibind.genome.tiles import runs_of
from epibind.motifs.background import Background
from epibind.motifs.comparison import similarity_groups
from epibind.motifs.motif import Motif
from epibind.motifs.scanning.scanner import Scanner
from epibind.motifs.scanning.territory import Territory
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import announce, tracked
from epibind.runtime.results import Result
from epibind.stats.linear import q_values

_PIECE = 3000
_PARTITION = 300_000
_ALWAYS_LISTED = 10


@dataclass(frozen=True, eq=False)
class Panel:
    """Samples, and the regions and thresholds that they are compared by."""

    samples: Sequence[Sample]
    genome: Genome
    territory: Territory
    p_value: float

    @property
    def conditions(self) -> dict[str, list[int]]:
        members: dict[str, list[int]] = {}
        for index, sample in enumerate(self.samples):
            members.setdefault(sample.condition, []).append(index)
        return members

    @property
    def pairs(self) -> dict[tuple[str, str], Groups]:
        members = self.conditions
        return {(a, b): Groups(members[a], members[b]) for a, b in combinations(members, 2)}

    @property
    def replicates(self) -> list[Groups]:
        """Each against the rest of its condition."""
        return [
            Groups([index], [other for other in members if other != index])
            for members in self.conditions.values()
            for index in members[len(members) <= 2 :]
        ]

    def scanner(self, motifs: Sequence[Motif]) -> Scanner:
        return Scanner.of_motifs(
            motifs, Background(), self.p_value, self.territory.size, lenient=True
        )

    def partitions(self) -> list[pl.DataFrame]:
        return runs_of(self.territory.pieces(_PIECE), _PARTITION, 150)


@dataclass(frozen=True, eq=False, repr=False)
class Differences(Result, package="footprint_diff"):
    factors: pl.DataFrame
    """By motif and pair of conditions, the clearest first."""
    motifs: dict[str, Motif]
    panel: Panel
    fdr: float
    notes: list[str]

    @property
    def significant(self) -> pl.DataFrame:
        return self.factors.filter(pl.col("q_value") < self.fdr)

    def site_batches(self) -> Iterator[pl.DataFrame]:
        """The sites of the significant motifs and of the first ten, once for each such pair."""
        listed = self.factors.head(max(len(self.significant), _ALWAYS_LISTED))["motif", "a", "b"]
        scanner = self.panel.scanner(
            [self.motifs[name] for name in listed["motif"].unique(maintain_order=True)]
        )
        return ordered_map(
            partial(_site_table, scanner, self.panel, listed), self.panel.partitions()
        )

    def summary(self) -> dict[str, Any]:
        return {
            "samples": [
                {"sample": own.name, "condition": own.condition, "assay": own.cuts.assay}
                for own in self.panel.samples
            ],
            "regions": len(self.panel.territory.stretches),
            "motifs": len(self.motifs),
            "significant": self.significant[
                "motif", "group", "a", "b", "effect", "q_value"
            ].to_dicts(),
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return f"<Differences: {len(self.significant)} significant, see .factors>"


def compare_conditions(panel: Panel, motifs: Sequence[Motif], fdr: float) -> Differences:
    scanner, contrasts = panel.scanner(motifs), [*panel.pairs.values(), *panel.replicates]
    size, partitions = len(scanner.targets), panel.partitions()
    work = ordered_map(partial(_summarise, scanner, panel, contrasts), partitions)
    protection, sites, members, gcs = np.zeros((len(contrasts), 7, size)), np.zeros(size), [], []
    for sums, counts, held, gc in tracked(work, "Comparing sites", len(partitions)):
        protection, sites = protection + sums, sites + counts
        members.append(held)
        gcs.append(gc)

    announce("Testing")
    pieces = pl.concat(partitions)
    depths = np.array([sample.cuts.count(pieces) for sample in panel.samples])
    holders = csr_array(vstack(members).T)
    folds = (region_folds(depths, np.concatenate(gcs), groups) for groups in contrasts)
    changes = (
        [change_of(sums) for sums in protection],
        [accessibility(own, holders) for own in folds],
    )
    freedom = len(panel.samples) - len(panel.conditions)
    tests = [_tested(own, len(panel.pairs), freedom, sites > 0) for own in changes]
    targets = [target for target in scanner.targets if isinstance(target, Motif)]
    tables = []
    for index, (a, b) in enumerate(panel.pairs):
        effects = [own[index].effect / np.log(2) for own in changes]
        p_values = np.minimum(2 * np.minimum(tests[0][index], tests[1][index]), 1)
        columns = {
            "motif": [target.label for target in targets],
            "a": a,
            "b": b,
            "effect": (effects[0] + effects[1]).round(4),
            "p_value": p_values,
            "q_value": q_values(p_values, len(targets)),
            "sites": sites.astype(np.int64),
            "protection": effects[0].round(4),
            "protection_p_value": tests[0][index],
            "accessibility": effects[1].round(4),
            "accessibility_p_value": tests[1][index],
        }
        tables.append(pl.DataFrame(columns))
    factors = pl.concat(tables).sort("p_value", -pl.col("effect").abs(), maintain_order=True)
    by_label = {target.label: target for target in targets}
    ranked = factors["motif"].unique(maintain_order=True)
    leaders = ranked[similarity_groups([by_label[label] for label in ranked])]
    factors = factors.with_columns(group=pl.col("motif").replace_strict(ranked, leaders))
    notes = (
        []
        if freedom
        else [
            "No condition has replicates, so the p-values show only that these samples differ, not "
            "that the conditions do."
        ]
    )
    if scanner.unreachable:
        notes.append(
            f"Motifs too short to have a site at p < {panel.p_value:g}: "
            f"{len(scanner.unreachable):,}."
        )
    return Differences(factors, by_label, panel, fdr, notes)


def _summarise(
    scanner: Scanner, panel: Panel, contrasts: list[Groups], pieces: pl.DataFrame
) -> tuple[Array, Array, csr_array, Array]:
    """Sums by contrast, sites by motif, which motif is in which piece, and the pieces' GC."""
    sites, size = find_sites(scanner, panel.samples, panel.genome, pieces), len(scanner.targets)
    keys, clusters = np.unique(sites.target * len(pieces) + sites.piece, return_inverse=True)
    targets, members = np.divmod(keys, len(pieces))
    sums = []
    for groups in contrasts:
        shortfall, information, weights = protection_terms(sites, groups)
        parts = shortfall, information, information * weights
        scores, information, null = (np.bincount(clusters, part * weights) for part in parts)
        sums.append(cluster_sums(targets, scores, information, null, size))
    held = csr_array((np.ones(len(keys), bool), (members, targets)), (len(pieces), size))
    return np.array(sums), np.bincount(sites.target, minlength=size), held, sites.gc


def _tested(changes: list[Change], pairs: int, freedom: int, present: Array) -> list[Array]:
    """P-values for the first `pairs` changes. The rest are between replicates."""
    scatter, known = np.ones(len(present)), np.inf
    if freedom and present.any():
        scatter[present], known = replicate_scatter(
            np.array([own.z[present] for own in changes[pairs:]]), freedom
        )
    return [
        two_sided(own.clear_z / np.sqrt(scatter), np.minimum(own.regions - 1, known))
        for own in changes[:pairs]
    ]


def _site_table(
    scanner: Scanner, panel: Panel, listed: pl.DataFrame, pieces: pl.DataFrame
) -> pl.DataFrame:
    sites = find_sites(scanner, panel.samples, panel.genome, pieces)
    widths = np.array([target.width for target in scanner.targets])
    places = pl.DataFrame(
        {
            "chrom": pieces["chrom"].gather(sites.piece),
            "start": sites.start,
            "end": sites.start + widths[sites.target],
            "name": pl.Series([target.label for target in scanner.targets]).gather(sites.target),
            "score": sites.score.round(4),
            "strand": strand_signs(sites.reverse),
        }
    )
    tables = []
    for (a, b), groups in panel.pairs.items():
        inside, total, odds = sites.pooled(groups)
        # Two cuts' worth of the bias keeps shallow sites near zero.
        protection = np.log2(odds * (total - inside + 2) / (inside + 2 * odds)).round(3)
        table = places.with_columns(
            a=pl.lit(a),
            b=pl.lit(b),
            cuts_a=total[0].astype(np.int64),
            cuts_b=total[1].astype(np.int64),
            protection_a=protection[0],
            protection_b=protection[1],
            difference=(protection[0] - protection[1]).round(3),
        )
        tables.append(
            table.filter(pl.col("name").is_in(listed.filter(a=a, b=b)["motif"].implode()))
        )
    order = pl.col("chrom").cast(pl.Enum(pieces["chrom"].unique(maintain_order=True)))
    return pl.concat(tables).sort(order, "start", maintain_order=True)
