"""Which motifs' sites are more bound in one condition than in another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl
lazy from scipy.sparse import csr_array, vstack

from epibind.analysis.footprints.accessibility_change import accessibility_change, log_deviations
from epibind.analysis.footprints.contrasts import Contrasts
from epibind.analysis.footprints.library_sites import find_sites
from epibind.analysis.footprints.protection_change import BLOCKS, ProtectionSums, SiteTerms
from epibind.analysis.footprints.samples import OpenSample, Quality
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
"""A longer region is cut up, since nearly every motif would lie in it."""

_PARTITION, _PIECE_OVERHEAD = 300_000, 150
_ALWAYS_LISTED = 10


@dataclass(frozen=True, eq=False)
class Panel:
    """Samples, and the design, regions and threshold that they are compared by."""

    samples: Sequence[OpenSample]
    design: Array
    """By sample: a column for each condition, in order of appearance, and then any covariates."""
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
    def pairs(self) -> list[tuple[str, str]]:
        return list(combinations(self.conditions, 2))

    def scanner(self, motifs: Sequence[Motif]) -> Scanner:
        return Scanner.of_motifs(motifs, Background(), self.p_value, lenient=True)

    def partitions(self) -> list[pl.DataFrame]:
        pieces = self.territory.pieces(_PIECE).with_row_index("number")
        return runs_of(pieces, _PARTITION, _PIECE_OVERHEAD)


@dataclass(frozen=True, eq=False, repr=False)
class FootprintDifferences(Result, package="footprint_diff"):
    factors: pl.DataFrame
    """By motif and pair of conditions, the clearest first."""
    motifs: dict[str, Motif]
    samples: pl.DataFrame
    """Each one's cuts in the regions, and the share of those that its background explains."""
    panel: Panel
    fdr: float
    notes: list[str]

    @property
    def significant(self) -> pl.DataFrame:
        return self.factors.filter(pl.col("q_value") < self.fdr)

    def site_batches(self) -> Iterator[pl.DataFrame]:
        """List the sites of the significant motifs and of the first ten, once for each such pair."""
        listed = self.factors.head(max(len(self.significant), _ALWAYS_LISTED))["motif", "a", "b"]
        scanner = self.panel.scanner(
            [self.motifs[name] for name in listed["motif"].unique(maintain_order=True)]
        )
        partitions = self.panel.partitions()
        tables = ordered_map(partial(_site_table, scanner, self.panel, listed), partitions)
        return tracked(tables, "Listing the sites", len(partitions))

    def summary(self) -> dict[str, Any]:
        return {
            "samples": self.samples.to_dicts(),
            "regions": len(self.panel.territory.stretches),
            "motifs": len(self.motifs),
            "significant": self.significant[
                "motif", "group", "a", "b", "effect", "q_value"
            ].to_dicts(),
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return f"<FootprintDifferences: {len(self.significant)} significant, see .factors>"


def compare_conditions(panel: Panel, motifs: Sequence[Motif], fdr: float) -> FootprintDifferences:
    """Test each motif's protection and accessibility, for each pair of conditions."""
    scanner, pieces = panel.scanner(motifs), pl.concat(panel.partitions())
    counts = np.array([sample.cuts.count(pieces) for sample in panel.samples])
    lengths = (pieces["end"] - pieces["start"]).to_numpy()
    quality = Quality.of(panel.samples, counts, lengths)
    sums, sites, holders, gc = _scan(scanner, panel, quality)

    announce("Testing")
    pairs = list(combinations(range(len(panel.conditions)), 2))
    contrasts = Contrasts.of(panel.design, pairs, quality.depths * np.median(lengths))
    deviations = log_deviations(counts, quality.expected(counts, lengths))
    openings = [accessibility_change(row @ deviations, gc, holders) for row in contrasts.rows]
    tests = {
        "protection": contrasts.test(sums.readings(contrasts.rows), sites > 0),
        "accessibility": contrasts.test([openings], sites > 0),
    }
    by_label = {target.label: target for target in scanner.targets if isinstance(target, Motif)}
    tables = []
    for index, (a, b) in enumerate(panel.pairs):
        columns: dict[str, Array] = {}
        for part, (effects, p_values) in tests.items():
            columns[part] = (effects[index] / np.log(2)).round(4) + 0.0
            columns[f"{part}_p_value"] = p_values[index]
        either = np.minimum(2 * np.min([columns[f"{part}_p_value"] for part in tests], axis=0), 1)
        overall = {
            "effect": (columns["protection"] + columns["accessibility"]).round(4),
            "p_value": either,
            "q_value": q_values(either),
            "sites": sites,
        }
        tables.append(pl.DataFrame({"motif": list(by_label), "a": a, "b": b} | overall | columns))
    factors = pl.concat(tables).sort("p_value", -pl.col("effect").abs(), maintain_order=True)
    ranked = factors["motif"].unique(maintain_order=True)
    leaders = ranked[similarity_groups([by_label[label] for label in ranked])]
    return FootprintDifferences(
        factors=factors.with_columns(group=pl.col("motif").replace_strict(ranked, leaders)),
        motifs=by_label,
        samples=_sample_table(panel.samples, counts.sum(axis=1), lengths.sum()),
        panel=panel,
        fdr=fdr,
        notes=_notes(panel, contrasts, scanner),
    )


def _scan(
    scanner: Scanner, panel: Panel, quality: Quality
) -> tuple[ProtectionSums, Array, csr_array, Array]:
    """Gather the sums, the sites by motif, which motif is in which piece, and the pieces' GC."""
    motifs, partitions = len(scanner.targets), panel.partitions()
    sums, sites = ProtectionSums.zeros(len(panel.samples), motifs), np.zeros(motifs, np.int64)
    holders, gc = [], []
    work = ordered_map(partial(_scan_partition, scanner, panel, quality), partitions)
    for terms, held, piece_gc in tracked(work, "Comparing sites", len(partitions)):
        sums.add(terms)
        sites += held.sum(axis=0)
        holders.append(held.astype(bool))
        gc.append(piece_gc)
    return sums, sites, csr_array(vstack(holders).T), np.concatenate(gc)


def _scan_partition(
    scanner: Scanner, panel: Panel, quality: Quality, pieces: pl.DataFrame
) -> tuple[SiteTerms, csr_array, Array]:
    sites, motifs = find_sites(scanner, panel.samples, panel.genome, pieces), len(scanner.targets)
    blocks = pieces["number"].to_numpy()[sites.piece] % BLOCKS
    ones = np.ones(len(blocks), np.int32)
    held = csr_array((ones, (sites.piece, sites.target)), (len(pieces), motifs))
    return SiteTerms.of(sites, blocks, quality.excess, motifs), held, sites.gc


def _sample_table(samples: Sequence[OpenSample], cuts: Array, bases: int) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "sample": sample.name,
            "condition": sample.condition,
            "assay": sample.cuts.assay,
            "cuts_in_regions": count,
            "background_share": round(min(sample.background * bases / max(count, 1), 1.0), 4),
        }
        for sample, count in zip(samples, cuts.tolist(), strict=True)
    )


def _notes(panel: Panel, contrasts: Contrasts, scanner: Scanner) -> list[str]:
    notes = []
    if not contrasts.freedom:
        has_covariates = panel.design.shape[1] > len(panel.conditions)
        cause = (
            "The design leaves no replicates" if has_covariates else "No condition has replicates"
        )
        notes.append(
            f"{cause}, so the p-values show only that these samples differ, not that the "
            "conditions do."
        )
    if scanner.unreachable:
        notes.append(
            f"Motifs too short to have a site at p < {panel.p_value:g}: "
            f"{len(scanner.unreachable):,}."
        )
    return notes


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
    pooled = {name: sites.sparing(members) for name, members in panel.conditions.items()}
    for a, b in panel.pairs:
        (cuts_a, sparing_a), (cuts_b, sparing_b) = pooled[a], pooled[b]
        table = places.with_columns(
            a=pl.lit(a),
            b=pl.lit(b),
            cuts_a=cuts_a,
            cuts_b=cuts_b,
            protection_a=sparing_a,
            protection_b=sparing_b,
            difference=(sparing_a - sparing_b).round(3),
        )
        tables.append(
            table.filter(pl.col("name").is_in(listed.filter(a=a, b=b)["motif"].implode()))
        )
    order = pl.col("chrom").cast(pl.Enum(pieces["chrom"].unique(maintain_order=True)))
    return pl.concat(tables).sort(order, "start", maintain_order=True)
