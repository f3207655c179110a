"""From each replicate's files to its reads, its control's, and the size of its spike-in."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from epibind.analysis.peaks.duplicates import without_duplicates
from epibind.analysis.peaks.libraries import ChipLibrary
from epibind.formats.reads import open_reads
from epibind.genome.axis import GenomeAxis
from epibind.genome.reads import Reads, ReadSource, check_header, collect_reads, on_contigs
from epibind.runtime.errors import InputError, OptionError
from epibind.runtime.parallel import cluster_map
from epibind.runtime.progress import tracked
from epibind.study import ReadSet

_Pooled = tuple[tuple[ReadSource, ...], bool]
"""The sources of one library, and whether it is ChIP-exo."""


@dataclass(frozen=True, eq=False)
class LibraryReader:
    axis: GenomeAxis
    blacklist: pl.DataFrame | None
    exo: bool
    min_mapq: int
    max_duplicates: int | None
    size_range: tuple[int, int] | None
    spike_in_contigs: Sequence[str]

    def load(self, replicates: list[ReadSet]) -> list[ChipLibrary]:
        """Read each distinct set of files once, after checking the headers of all."""
        wanted = [
            (tuple(paths), self.exo or each.is_exo)
            for each in replicates
            for paths in filter(None, (each.reads, each.controls))
        ]
        pooled = {key: (self._open(key[0]), key[1]) for key in dict.fromkeys(wanted)}
        for sources, _ in pooled.values():
            for source in sources:
                check_header(source, self.axis.lengths)
        spike_ins = [self._count_spike_in(each) for each in replicates]
        loaded = tracked(
            cluster_map(self._collect, pooled.values()), "Reading the reads", len(pooled)
        )
        by_files, libraries = dict(zip(pooled, loaded, strict=True)), []
        for each, spike_in in zip(replicates, spike_ins, strict=True):
            reads = by_files[tuple(each.reads), self.exo or each.is_exo]
            if self.size_range and not reads.paired and not reads.outside_size_range:
                raise OptionError(
                    f"{each.name} has single reads, whose fragments' lengths are unknown. Drop "
                    "--min-fragment and --max-fragment."
                )
            libraries.append(
                ChipLibrary(
                    each.name,
                    each.condition,
                    reads,
                    control=by_files.get((tuple(each.controls), self.exo or each.is_exo)),
                    spike_in=self._spike_in(each, reads, spike_in),
                )
            )
        return libraries

    def _open(self, paths: Sequence[Path]) -> tuple[ReadSource, ...]:
        return tuple(open_reads(path, self.min_mapq, keep_flagged=True) for path in paths)

    def _collect(self, library: _Pooled) -> Reads:
        sources, exo = library
        unflagged, flagged = collect_reads(
            sources,
            self.axis,
            blacklist=self.blacklist,
            exo=exo,
            size_range=self.size_range,
            spike_in_contigs=self.spike_in_contigs,
        )
        if not len(unflagged):
            if unflagged.outside_size_range:
                fault = "no fragment lies between --min-fragment and --max-fragment."
            elif unflagged.blacklisted:
                fault = "the blacklist covers every read."
            else:
                fault = "every read is flagged as a duplicate."
            raise InputError(fault, sources[0].name)
        return without_duplicates(unflagged, flagged, self.axis, self.max_duplicates)

    def _count_spike_in(self, replicate: ReadSet) -> int | None:
        """Count the reads of a spike-in that has files of its own."""
        if not replicate.spike_ins or replicate.spike_ins == replicate.reads:
            return None
        batches = (
            batch for source in self._open(replicate.spike_ins) for batch in source.batches()
        )
        if self.spike_in_contigs:
            return sum(int(on_contigs(batch, self.spike_in_contigs).sum()) for batch in batches)
        return sum(map(len, batches))

    def _spike_in(self, replicate: ReadSet, reads: Reads, counted: int | None) -> int | None:
        """Among a replicate's own reads, the spike-in is on the named contigs, or off the genome."""
        if counted is None and self.spike_in_contigs:
            counted = reads.spiked
        elif counted is None and replicate.spike_ins:
            counted = reads.elsewhere
        if counted == 0:
            raise InputError(
                "it holds no read of the spike-in. Check the file, and that --spike-in-contigs "
                "names the spike-in's contigs as the file does.",
                (replicate.spike_ins or replicate.reads)[0],
            )
        return counted
