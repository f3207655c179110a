"""Which probes lie near which motifs' sites, and near which sites in which promoters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
lazy from scipy import sparse

from epibind.genome.axis import GenomeAxis
from epibind.genome.contigs import contig_numbers
from epibind.genome.cpgs import CpGs, CpGTable
from epibind.genome.intervals import by_contig
from epibind.genome.source import Genome
from epibind.motifs.background import Background
from epibind.motifs.motif import Motif
from epibind.motifs.scanning.scanner import Scanner
from epibind.motifs.scanning.territory import Territory
from epibind.runtime.jit import Array
from epibind.stats.ranges import expand_ranges


@dataclass(frozen=True, eq=False)
class Links:
    weights: sparse.csr_array
    """By probe and motif. A motif's weights give the mean, over its sites, of the mean level."""
    sites: Array
    """By motif, how many of its sites have a probe."""
    probes_per_site: Array
    promoter_sites: pl.DataFrame
    """gene, motif, and the first probe and the one after the last."""
    window: int


def link_motifs(
    motifs: Sequence[Motif],
    probes: pl.DataFrame,
    promoters: pl.DataFrame | None,
    genome: Genome,
    window: int,
    p_value: float,
) -> Links:
    """Scans only around the probes, which are sorted."""
    reach, position = (
        window + max(motif.width for motif in motifs),
        pl.col("position").cast(pl.Int64),
    )
    around = probes.select("chrom", start=(position - reach).clip(0), end=position + 2 + reach)
    territory = Territory.of_genome(genome, around, None)
    numbered = [replace(motif, id=str(index), name="") for index, motif in enumerate(motifs)]
    scanner = Scanner.of_motifs(numbered, Background(), p_value)
    places = CpGTable.of(
        {
            chrom: CpGs(probes["position"].to_numpy()[rows], np.zeros(len(rows)), None)
            for chrom, rows in by_contig(probes)
        }
    )
    axis, shares = GenomeAxis(genome.lengths), replicate_shares(probes)
    if promoters is not None:
        promoters = _on_axis(promoters, axis)
    parts, in_promoters = (
        [],
        [pl.DataFrame(schema=dict.fromkeys(("gene", "motif", "first", "last"), pl.Int32))],
    )
    sites, touched = np.zeros(len(motifs), int), np.zeros(len(motifs))
    for hits in scanner.batches(territory):
        first, last = places.overlapping(hits, window)
        scored = last > first
        first, last = first[scored], last[scored]
        motif = hits["name"].cast(pl.Int32).to_numpy()[scored]
        sites += np.bincount(motif, minlength=len(motifs))
        touched += np.bincount(motif, last - first, len(motifs))
        parts.append(site_weights(first, last, motif, shares))
        if promoters is not None:
            starts = axis.places(hits["chrom"], hits["start"].to_numpy())[scored]
            limits = promoters["start", "end"].to_numpy().T
            rows, owners = expand_ranges(*np.searchsorted(starts, limits))
            links = {
                "gene": promoters["gene"].to_numpy()[owners],
                "motif": motif[rows],
                "first": first[rows],
                "last": last[rows],
            }
            # A gene's promoters may overlap, and a site in both still counts once.
            in_promoters.append(
                pl.DataFrame(links | {"row": rows})
                .unique(["gene", "row"], maintain_order=True)
                .drop("row")
                .cast(pl.Int32)
            )
    probe, motif, weight = (np.concatenate(column) for column in zip(*parts, strict=True))
    del parts
    weight = weight / np.maximum(sites, 1).astype(np.float32)[motif]
    weights = sparse.csr_array((weight, (probe, motif)), (len(probes), len(motifs)))
    return Links(weights, sites, touched / np.maximum(sites, 1), pl.concat(in_promoters), window)


def _on_axis(promoters: pl.DataFrame, axis: GenomeAxis) -> pl.DataFrame:
    """Give the promoters' ends as places, in the order of the genome's contigs."""
    contigs = pl.Series("contig", contig_numbers(promoters["chrom"], axis.numbers))
    known = promoters.with_columns(contigs).filter(contigs >= 0).sort("contig", maintain_order=True)
    ends = {name: axis.places(known["chrom"], known[name].to_numpy()) for name in ("start", "end")}
    return known.with_columns(**ends)


def replicate_shares(probes: pl.DataFrame) -> Array:
    """Probes of one CpG share its weight."""
    return probes.select(1 / pl.len().over("chrom", "position")).to_series().to_numpy()


def site_weights(
    first: Array, last: Array, labels: Array, shares: Array
) -> tuple[Array, Array, Array]:
    """Each probe of each site, the site's label, and the probe's part in the site's mean."""
    probes, owners = expand_ranges(first, last)
    weights = shares[probes] / np.bincount(owners, shares[probes], len(first))[owners]
    return probes.astype(np.int32), labels[owners].astype(np.int32), weights.astype(np.float32)
