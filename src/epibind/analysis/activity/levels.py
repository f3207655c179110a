"""A cohort's matrix, read once into a temporary file so that it need not fit in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from epibind.analysis.methylomes.probes import probe_rows, require_usable
from epibind.genome.arrays import MatrixSource, ValueRange
from epibind.runtime.atomic import temporary
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.runtime.progress import announce

LEAST_MEASURED = 0.5
"""The share of samples that a probe needs, and of probes that a sample needs."""

_BLOCK_VALUES = 4_000_000


@dataclass(frozen=True, eq=False)
class CohortLevels:
    path: Path
    samples: list[str]
    extent: ValueRange
    probes: pl.DataFrame
    """Those in use, sorted: probe, chrom, position, and the `row` of the file."""
    left_out: dict[str, int]

    def read(self, probes: Array) -> Array:
        """Betas by probe and sample.

        A missing one takes its probe's mean, or a failed probe would pose as a change.
        """
        values = np.empty((len(probes), len(self.samples)), np.float32)
        with self.path.open("rb", buffering=0) as file:
            for row, target in zip(
                self.probes["row"].to_numpy()[probes].tolist(), values, strict=True
            ):
                file.seek(row * target.nbytes)
                file.readinto(target.data)
        values = self.extent.as_betas(values)
        gappy = np.flatnonzero(np.isnan(values.sum(axis=1)))
        gaps = values[gappy]
        values[gappy] = np.where(np.isnan(gaps), np.nanmean(gaps, axis=1, keepdims=True), gaps)
        return values

    def blocks(self) -> list[Array]:
        count = -(-len(self.probes) * len(self.samples) // _BLOCK_VALUES)
        return np.array_split(np.arange(len(self.probes)), max(count, len(self.probes) // 20_000))


@contextmanager
def spooled(
    matrix: MatrixSource,
    samples: list[str],
    probes: pl.DataFrame,
    mask: pl.Series | None,
    sex_chromosomes: bool,
) -> Iterator[CohortLevels]:
    with TemporaryDirectory(prefix="epibind-matrix-") as folder:
        temporary.add(Path(folder))
        path, extent = Path(folder) / "levels", ValueRange()
        names, shares, by_sample = [], [], np.zeros(len(samples))
        with path.open("wb") as file:
            for probe_names, values in matrix.batches(samples):
                announce("Reading the matrix")
                extent.observe(values)
                known = ~np.isnan(values)
                names.append(probe_names)
                shares.append(known.mean(axis=1))
                by_sample += known.sum(axis=0)
                file.write(values.data)
        if len(sparse := np.flatnonzero(by_sample < LEAST_MEASURED * by_sample.max())):
            raise InputError(
                f"sample {samples[sparse[0]]} lacks most values. Leave it out, with a --samples "
                "sheet.",
                matrix.name,
            )
        given = pl.concat(names)
        rows = probe_rows(probes, given)
        require_usable(matrix, given, rows, extent)
        table = (
            probes["chrom", "position"][rows]
            .with_columns(probe=given, share=np.concatenate(shares))
            .with_row_index("row")
        )
        kept, left_out = _in_use(table, mask, sex_chromosomes)
        if not len(kept):
            why = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
            raise InputError(f"no probe is left ({why}).", matrix.name)
        yield CohortLevels(path, samples, extent, kept.sort("chrom", "position", "row"), left_out)


def _in_use(
    table: pl.DataFrame, mask: pl.Series | None, sex_chromosomes: bool
) -> tuple[pl.DataFrame, dict[str, int]]:
    reasons = {"not in the manifest, or not on a CpG of the genome": pl.col("chrom").is_null()}
    if mask is not None:
        table = table.with_columns(
            masked=probe_rows(mask.to_frame("probe"), table["probe"]).is_not_null()
        )
        reasons["masked"] = pl.col("masked")
    if not sex_chromosomes:
        reasons["on sex chromosomes"] = pl.col("chrom").str.contains("(?i)^(chr)?[XY]$")
    reasons["missing in most samples"] = pl.col("share") < LEAST_MEASURED
    left_out = {}
    for reason, applies in reasons.items():
        before, table = len(table), table.remove(applies)
        if before > len(table):
            left_out[reason] = before - len(table)
    return table["probe", "chrom", "position", "row"], left_out
