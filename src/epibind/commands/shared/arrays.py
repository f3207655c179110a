"""Methylation that may come from an array, and the annotations that go with it."""

from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from epibind.analysis.methylomes.probes import array_methylome, placed_probes
from epibind.commands.shared.inputs import (
    MethylationInput,
    as_paths,
    load_intervals,
    load_methylome,
)
from epibind.formats.manifest import read_manifest
from epibind.formats.matrix import MatrixFile, is_matrix
from epibind.formats.text import FilePath
from epibind.genome.annotation import Annotation
from epibind.genome.contigs import ContigNames
from epibind.genome.methylome import Methylome
from epibind.genome.source import Genome
from epibind.runtime.errors import InputError

IntervalsInput = FilePath | pl.DataFrame
_MOST_LABELS = 50


@dataclass(frozen=True, eq=False)
class MethylationReader:
    genome: Genome | None
    manifest: FilePath | None

    @cached_property
    def probes(self) -> tuple[pl.DataFrame, str]:
        assert self.manifest is not None
        return placed_probes(read_manifest(self.manifest), self.genome)

    def read(self, methylation: MethylationInput, sample: str | None = None) -> Methylome:
        """A matrix gives its only column, or the one called `sample`."""
        paths = [] if isinstance(methylation, Methylome) else as_paths(methylation)
        if len(paths) != 1 or not is_matrix(paths[0]):
            return load_methylome(methylation, self.genome)
        if self.manifest is None:
            raise InputError("a matrix of probes needs the array's --manifest.", paths[0])
        matrix = MatrixFile.open(paths[0])
        chosen = [name for name in matrix.samples if name.lower() == (sample or "").lower()]
        if len(chosen := chosen or ([] if sample and matrix.samples[1:] else matrix.samples)) != 1:
            listed = ", ".join(matrix.samples[:5]) + (", ..." if matrix.samples[5:] else "")
            raise InputError(
                f"choose one of its samples ({listed}) with --sample, or use `epibind activity`.",
                paths[0],
            )
        return array_methylome(matrix, chosen[0], *self.probes)

    def annotations(
        self, islands: IntervalsInput | None, gene_regions: IntervalsInput | None
    ) -> list[Annotation]:
        """Each kind from its BED file if one is given, and else from the manifest if it has it."""
        found = []
        for column, given, build in (
            ("island", islands, Annotation.of_islands),
            ("gene_region", gene_regions, Annotation.of_regions),
        ):
            if given is not None:
                found.append(build(load_intervals(given)))
            elif self.manifest is not None and column in self.probes[0].columns:
                found.append(Annotation.of_probes(self.probes[0], column))
        if any(len(annotation.labels) > _MOST_LABELS for annotation in found):
            raise InputError(
                "--gene-regions must name kinds of region, such as TSS200 or Body, and not genes."
            )
        return found


def by_platform(methylomes: list[Methylome]) -> dict[str, Methylome]:
    """All under the first one's contig names."""
    names, platforms = ContigNames(methylomes[0].contigs), {}
    for methylome in methylomes:
        contigs = {names.resolve(chrom) or chrom: cpgs for chrom, cpgs in methylome.contigs.items()}
        platforms[methylome.platform] = replace(methylome, contigs=contigs)
    if len(platforms) < len(methylomes):
        raise InputError(
            "Give sequencing calls as the methylation, and a matrix of probes as the array."
        )
    return platforms
