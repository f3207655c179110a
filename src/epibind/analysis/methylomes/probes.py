"""Put an array's probes on the genome, and its values on the probes."""

import numpy as np
import polars as pl

from epibind.analysis.methylomes.placement import CpGFit, cpg_starts_near
from epibind.analysis.methylomes.pooling import FALLBACK_CUTOFF
from epibind.genome.arrays import Manifest, MatrixSource, ValueRange
from epibind.genome.cpgs import CpGs, CpGTable
from epibind.genome.intervals import by_contig
from epibind.genome.methylome import LEAST_SHARE_ON_CPG, Methylome
from epibind.genome.placement import ContigTally
from epibind.genome.source import Genome
from epibind.runtime.errors import GenomeMismatch, InputError
from epibind.runtime.jit import Array


def placed_probes(manifest: Manifest, genome: Genome | None) -> tuple[pl.DataFrame, str]:
    """Choose the coordinates that fit the genome, or else the main ones, and word the choice."""
    main = next(iter(manifest.builds))
    if genome is None:
        note = f"The manifest's main coordinates ({main}) are used unchecked; --genome checks them."
        return manifest.builds[main], note
    contigs, shares = ContigTally(genome.lengths, manifest.name, "probes"), []
    for build, probes in manifest.builds.items():
        if not len(probes := contigs.kept(probes)):
            continue
        placement = CpGFit(genome, manifest.name)
        placement.observe(probes.with_columns(strand=0))
        shares.append(placement.share_on_cpg)
        if placement.share_on_cpg >= LEAST_SHARE_ON_CPG:
            starts = cpg_starts_near(
                genome, probes.select("chrom", pl.col("position") + placement.shift)
            )
            placed = probes.with_columns(position=starts.cast(pl.Int32)).drop_nulls("position")
            return (
                placed,
                f"{len(placed):,} of the manifest's {len(manifest.builds[build]):,} probes "
                f"({build}) lie on CpGs of the genome.",
            )
    contigs.require_some()
    raise GenomeMismatch(
        f"only {max(shares):.0%} of the probes ({main}) land on a CpG of the genome, so the two "
        "are probably for different builds. 450K and EPIC manifests are for hg19, and EPICv2's "
        "for hg38.",
        manifest.name,
    )


def probe_rows(probes: pl.DataFrame, names: pl.Series) -> pl.Series:
    """Find each name's row in `probes`, or null.

    EPICv2's full identifiers are matched first. A name with its suffix on one side only, as after
    replicates were collapsed, is then matched without it.
    """

    def rows_by(key: pl.Expr) -> pl.Series:
        known = probes.select(key).with_row_index().unique("probe", keep="first")
        return (
            names.to_frame("probe")
            .select(key)
            .join(known, "probe", "left", maintain_order="left")["index"]
        )

    rows = rows_by(pl.col("probe"))
    suffixed = [side.str.contains(r"^cg\d+_").any() for side in (names, probes["probe"])]
    if rows.has_nulls() and not all(suffixed):
        rows = rows.fill_null(rows_by(pl.col("probe").str.replace(r"^(cg\d+)_.*", "$1")))
    return rows


def require_usable(
    matrix: MatrixSource, names: pl.Series, rows: pl.Series, values: ValueRange
) -> None:
    if rows.is_null().all():
        raise InputError(
            f"none of its probes ({', '.join(names.drop_nulls().head(3))}, ...) is among the "
            "manifest's on this genome. Is the manifest for another array, or are the rows not "
            "probes?",
            matrix.name,
        )
    if values.scale is None:
        raise InputError(
            f"its values run from {values.low:g} to {values.high:g}, so they are neither betas nor "
            "M-values. Give normalised levels, not intensities or positions.",
            matrix.name,
        )


def read_levels(matrix: MatrixSource, samples: list[str]) -> tuple[pl.Series, Array, ValueRange]:
    """Read a few columns whole, as betas."""
    names, blocks = zip(*matrix.batches(samples), strict=True)
    values, extent = np.concatenate(blocks), ValueRange()
    extent.observe(values)
    return pl.concat(names), extent.as_betas(values), extent


def array_methylome(
    matrix: MatrixSource, sample: str, probes: pl.DataFrame, note: str
) -> Methylome:
    """Read one sample. Replicate probes are averaged; a missing value leaves a CpG unmeasured."""
    names, levels, extent = read_levels(matrix, [sample])
    rows = probe_rows(probes, names)
    require_usable(matrix, names, rows, extent)
    table = (
        probes[rows]
        .with_columns(level=pl.Series(levels[:, 0], nan_to_null=True))
        .drop_nulls(["probe", "level"])
    )
    if not len(table):
        raise InputError(
            f"sample {sample} has no value for any probe of the manifest.", matrix.name
        )
    table = (
        table.group_by("chrom", "position").agg(pl.col("level").mean()).sort("chrom", "position")
    )
    position, level = table["position"].to_numpy(), table["level"].to_numpy()
    contigs = {chrom: CpGs(position[at], level[at], None) for chrom, at in by_contig(table)}
    used = (
        f"{matrix.name} (sample {sample}, {extent.scale} values): {rows.count():,} of "
        f"{len(rows):,} probes are in the manifest."
    )
    return Methylome(CpGTable.of(contigs), FALLBACK_CUTOFF, notes=(note, used), platform="array")
