"""From each replicate's files to its reads, its control's, and the size of its spike-in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from epibind.analysis.peaks.duplicates import without_duplicates
from epibind.analysis.peaks.libraries import ChipLibrary
from epibind.formats.reads import open_reads
from epibind.genome.axis import GenomeAxis
from epibind.genome.reads import (
    ReadKind,
    Reads,
    ReadSource,
    check_header,
    collect_reads,
    on_contigs,
)
from epibind.runtime.errors import InputError, OptionError
from epibind.runtime.memo import remembered
from epibind.runtime.parallel import cluster_map
from epibind.runtime.progress import tracked
from epibind.study import ReadSet


class _Pooled(NamedTuple):
    """The files of one library."""

    paths: tuple[Path, ...]
    exo: bool
    is_control: bool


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
        chips = [_Pooled(tuple(each.reads), self.exo or each.is_exo, False) for each in replicates]
        controls = [
            _Pooled(tuple(each.controls), self.exo or each.is_exo, True) for each in replicates
        ]
        wanted = [pooled for pooled in dict.fromkeys(chips + controls) if pooled.paths]
        for source in self._open([path for pooled in wanted for path in pooled.paths]):
            check_header(source, self.axis.lengths)
        spike_ins = [self._count_spike_in(each) for each in replicates]
        loaded = tracked(cluster_map(self._reads, wanted), "Reading the reads", len(wanted))
        by_files, libraries = dict(zip(wanted, loaded, strict=True)), []
        for each, chip, control, counted in zip(
            replicates, chips, controls, spike_ins, strict=True
        ):
            reads = by_files[chip]
            if self.size_range and not reads.lengths[ReadKind.SHORT_PAIR :].any():
                raise OptionError(
                    f"{each.name} has single reads or is ChIP-exo, so fragments cannot be chosen "
                    "by length. Drop --min-fragment and --max-fragment."
                )
            spike_in = self._spike_in(each, reads, counted)
            libraries.append(
                ChipLibrary(each.name, each.condition, reads, by_files.get(control), spike_in)
            )
        return libraries

    def _reads(self, library: _Pooled) -> Reads:
        """Read a library. A study's factors often share a control, which is read only once."""
        if not library.is_control:
            return self._collect(library)
        options = vars(self) | {
            "axis": dict(self.axis.lengths),
            "blacklist": None if self.blacklist is None else self.blacklist.rows(),
        }
        key = [path.resolve() for path in library.paths], library.exo, options
        return remembered(key, partial(self._collect, library))

    def _open(self, paths: Sequence[Path]) -> tuple[ReadSource, ...]:
        return tuple(open_reads(path, self.min_mapq, keep_flagged=True) for path in paths)

    def _collect(self, library: _Pooled) -> Reads:
        sources = self._open(library.paths)
        unflagged, flagged = collect_reads(
            sources,
            self.axis,
            blacklist=self.blacklist,
            exo=library.exo,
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
