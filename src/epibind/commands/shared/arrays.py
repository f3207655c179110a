"""Methylation that may come from an array, and the annotations that go with it."""

from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from epibind.analysis.methylomes.probes import array_methylome, placed_probes
from epibind.commands.shared.inputs import (
    IntervalsInput,
    MethylationInput,
    as_tables,
    load_intervals,
    load_methylome,
    path_of,
)
from epibind.formats.manifest import read_manifest
from epibind.formats.matrix import MatrixFile, is_matrix
from epibind.formats.text import FilePath
from epibind.genome.annotation import Annotation
from epibind.genome.contigs import ContigNames, first_few
from epibind.genome.methylome import Methylome
from epibind.genome.source import Genome
from epibind.runtime.errors import InputError

_MOST_LABELS = 50


@dataclass(frozen=True, eq=False)
class MethylationReader:
    genome: Genome | None
    manifest: FilePath | None

    @cached_property
    def probes(self) -> tuple[pl.DataFrame, str]:
        assert self.manifest is not None
        return placed_probes(read_manifest(self.manifest), self.genome)

    def read(
        self, methylation: MethylationInput, sample: str | None = None, *, or_only: bool = False
    ) -> Methylome:
        """Read calls, or a matrix's column called `sample`.

        Its only column serves if no sample is named or, with `or_only`, whatever it is called.
        """
        tables = [] if isinstance(methylation, Methylome) else as_tables(methylation)
        if len(tables) != 1 or not is_matrix(tables[0]):
            return load_methylome(tables or methylation, self.genome)
        if self.manifest is None:
            raise InputError("a matrix of probes needs the array's --manifest.", path_of(tables[0]))
        matrix = MatrixFile.open(tables[0])
        only = matrix.samples[0] if len(matrix.samples) == 1 else None
        if (
            chosen := only if sample is None or (only and or_only) else matrix.find(sample)
        ) is None:
            problem = "it has several samples" if sample is None else f"it has no sample {sample!r}"
            raise InputError(
                f"{problem}. Choose one of its samples ({first_few(matrix.samples, 5)}) with "
                "--sample, or use `epibind activity`.",
                matrix.name,
            )
        return array_methylome(matrix, chosen, *self.probes)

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
        aliases = {chrom: names.resolve(chrom) or chrom for chrom in methylome.contigs}
        platforms[methylome.platform] = replace(
            methylome, contigs=methylome.contigs.renamed(aliases)
        )
    if len(platforms) < len(methylomes):
        raise InputError(
            "Give sequencing calls as the methylation, and a matrix of probes as the array."
        )
    return platforms
