"""Pool strands and replicates of calls into a methylome.

Reads are added up in one slot per CpG of the genome, so memory does not grow with the input.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
import polars as pl

from epibind.analysis.methylomes.placement import CpGFit, implied_cpgs
from epibind.genome.alphabet import cpg_starts
from epibind.genome.calls import CallSource
from epibind.genome.contigs import canonical
from epibind.genome.intervals import by_contig
from epibind.genome.methylome import CpGs, Methylome, level_counts
from epibind.genome.placement import ContigTally
from epibind.genome.source import CHUNK, Genome, fingerprint
from epibind.runtime.errors import InputError, require_range
from epibind.runtime.jit import Array, kernel
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import announce
from epibind.stats.betamix import fit_betamix

FALLBACK_CUTOFF = 0.5
_TELLING_CALLS = 50
"""With this many calls below 50%, chance alone would not keep all of them above 0."""


class _Calls(NamedTuple):
    line: Array
    position: Array
    strand: Array
    methylated: Array
    depth: Array


class _Slots(NamedTuple):
    position: Array
    methylated: Array
    depth: Array
    strands_seen: Array


@dataclass
class _LevelTally:
    """Shows whether a file lists only the CpGs that have a methylated read."""

    zero: int = 0
    low: int = 0
    full: int = 0
    calls: int = 0

    def observe(self, batch: pl.DataFrame) -> None:
        self.calls += len(batch)
        if not self.zero:
            methylated, depth = batch["methylated"].to_numpy(), batch["depth"].to_numpy()
            self.zero += int(np.count_nonzero(methylated == 0))
            self.low += int(np.count_nonzero(2 * methylated < depth))
            self.full += int(np.count_nonzero(methylated == depth))

    @property
    def lacks_unmethylated(self) -> bool:
        """Reads few enough to give exactly 100% would also give exactly 0 where levels are low."""
        return not self.zero and min(self.low, self.full) >= max(_TELLING_CALLS, self.calls / 100)


def pool_calls(
    sources: Sequence[CallSource],
    genome: Genome | None,
    *,
    cutoff: float | None,
    min_depth: int,
    methylated_only: bool = False,
) -> Methylome:
    """Add up the sources' reads by CpG. Without a `cutoff`, betamix chooses one.

    A source that leaves out its unmethylated CpGs is refused, unless `methylated_only` allows it.
    """
    require_range("cutoff", cutoff, 0.001, 1)
    require_range("min-depth", min_depth, 1)
    has_depth = sources[0].has_depth
    if odd := [source for source in sources if source.has_depth != has_depth]:
        raise InputError(
            "files with and without read counts cannot be pooled. Give calls with counts, such "
            "as Bismark's .cov files.",
            odd[0].name,
        )
    slots: dict[str, _Slots] = {}
    tallies = {source: _LevelTally() for source in sources}
    if genome is None:
        notes = _add_unchecked(tallies, slots)
    else:
        notes = [_add_source(source, tally, genome, slots) for source, tally in tallies.items()]
    for source in [source for source, tally in tallies.items() if tally.lacks_unmethylated]:
        if not methylated_only:
            raise InputError(
                f"none of its {tallies[source].calls:,} calls is 0%, so it leaves out the "
                "unmethylated CpGs, and every mean would be too high. Give all covered CpGs, or "
                "store these with `epibind methylome --methylated-only`.",
                source.name,
            )
        notes.append(f"{source.name} lists only methylated CpGs, so mean levels are too high.")
    contigs, cpg_count = {}, sum(len(contig.position) for contig in slots.values())
    for chrom in [name for name in (genome.lengths if genome else slots) if name in slots]:
        position, methylated, depth, _ = slots.pop(chrom)
        if (covered := depth > 0).any():
            depths = np.rint(depth[covered]).clip(1).astype(np.int32) if has_depth else None
            contigs[chrom] = CpGs(position[covered], methylated[covered] / depth[covered], depths)
    if genome and (missing := cpg_count - sum(len(cpgs.position) for cpgs in contigs.values())):
        notes.append(
            f"{missing:,} CpGs of these contigs ({missing / cpg_count:.0%}) have no call, and "
            "count as unmeasured."
        )
    mixture = None
    if cutoff is None:
        mixture = fit_betamix(level_counts(contigs.values()))
        cutoff = mixture.cutoff if mixture else None
    if cutoff is None:
        mixture, cutoff = None, FALLBACK_CUTOFF
        notes.append(f"The levels do not form two groups, so the cut-off is {cutoff}.")
    lengths = {chrom: genome.lengths[chrom] for chrom in contigs} if genome else {}
    return Methylome(
        contigs,
        cutoff,
        min_depth,
        genome_lengths=lengths,
        genome_fingerprint=fingerprint(genome) if genome else None,
        mixture=mixture,
        notes=tuple(notes),
    )


def _add_source(
    source: CallSource, levels: _LevelTally, genome: Genome, slots: dict[str, _Slots]
) -> str:
    """Add one source's calls, and return a note on what was read."""
    contigs = ContigTally(genome.lengths, source.name, "calls")
    placement, used = CpGFit(genome, source.name), 0
    for contig in slots.values():
        contig.strands_seen[:] = 0
    for batch in source.batches():
        announce("Reading methylation calls")
        if not len(batch := contigs.kept(batch)):
            continue
        levels.observe(batch)
        placement.observe(batch)
        placement.confirm(least_seen=100)
        for chrom, calls in _contig_calls(batch):
            if chrom not in slots:
                slots[chrom] = _empty_slots(_genome_cpgs(genome, chrom))
            used += _add(slots[chrom], placement.shift, calls, source)
    contigs.require_some()
    placement.confirm()
    if not used:
        raise InputError(
            "no covered call falls on a CpG of the genome. Check the build.", source.name
        )
    parts = [f"{used:,} calls used"]
    if placement.shift:
        parts.append(f"positions shifted by {placement.shift:+} to fit the genome's CpGs")
    set_aside = {
        **source.set_aside,
        "on N or outside CpGs": contigs.placed - used,
        "on other contigs": contigs.elsewhere,
    }
    return _note(source, parts, set_aside)


def _note(source: CallSource, parts: list[str], set_aside: Mapping[str, int]) -> str:
    counts = [f"{count:,} {what} set aside" for what, count in set_aside.items() if count]
    return f"{source.name} ({source.layout}): {'; '.join(parts + counts)}."


def _add_unchecked(tallies: dict[CallSource, _LevelTally], slots: dict[str, _Slots]) -> list[str]:
    """Add all sources without a genome, so the calls themselves must show where the CpGs are."""
    sources = list(tallies)
    held: dict[str, list[tuple[CallSource, _Calls]]] = {}
    spellings: dict[str, str] = {}
    for source in sources:
        for batch in source.batches():
            announce("Reading methylation calls")
            tallies[source].observe(batch)
            for chrom, calls in _contig_calls(batch):
                name = spellings.setdefault(canonical(chrom), chrom)
                held.setdefault(name, []).append((source, calls))
    if not held:
        raise InputError("no CpG is covered by a read.", sources[0].name)
    paired = set()
    for chrom in list(held):
        parts = held.pop(chrom)
        cpgs = []
        for source in dict.fromkeys(source for source, _ in parts):
            batches = [calls for origin, calls in parts if origin is source]
            positions = np.concatenate([calls.position for calls in batches])
            strands = np.concatenate([calls.strand for calls in batches])
            cpgs.append(implied_cpgs(positions, strands, source.name))
            if len(cpgs[-1]) < len(positions):
                paired.add(source)
        starts = cpgs[0] if len(cpgs) == 1 else np.unique(np.concatenate(cpgs))
        if (np.diff(starts) == 1).any():
            raise InputError(
                "the files seem to hold different strands. Give a --genome to pair them by.",
                sources[0].name,
            )
        slots[chrom] = _empty_slots(starts)
        for source, group in groupby(parts, key=lambda part: part[0]):
            slots[chrom].strands_seen[:] = 0
            for _, calls in group:
                _add(slots[chrom], 0, calls, source)
    if doubtful := [
        source for source in sources if source.may_count_from_one and source not in paired
    ]:
        raise InputError(
            "this layout may count from 0 or from 1. Give a --genome to tell by.", doubtful[0].name
        )
    return [_note(source, ["not checked against a genome"], source.set_aside) for source in sources]


def _contig_calls(batch: pl.DataFrame) -> Iterator[tuple[str, _Calls]]:
    columns = [batch[name].to_numpy() for name in _Calls._fields]
    for chrom, rows in by_contig(batch):
        yield chrom, _Calls(*(column[rows] for column in columns))


def _add(slots: _Slots, shift: int, calls: _Calls, source: CallSource) -> int:
    added, repeated = _add_calls(*slots, shift, source.may_repeat, *calls[1:])
    if repeated >= 0:
        raise InputError(
            "this cytosine is listed twice. Give each replicate as a file of its own.",
            source.name,
            calls.line[repeated],
        )
    return added


def _empty_slots(position: Array) -> _Slots:
    return _Slots(position, *(np.zeros(len(position), kind) for kind in ("f4", "f4", "u1")))


def _genome_cpgs(genome: Genome, chrom: str) -> Array:
    chunks = ordered_map(partial(_find_cpgs, genome, chrom), range(0, genome.lengths[chrom], CHUNK))
    return np.concatenate([np.empty(0, np.int32), *chunks])


def _find_cpgs(genome: Genome, chrom: str, start: int) -> Array:
    letters = genome.fetch(chrom, start, min(start + CHUNK + 1, genome.lengths[chrom]))
    return (start + np.flatnonzero(cpg_starts(letters))).astype(np.int32)


@kernel
def _add_calls(
    cpgs: Array,
    pooled_methylated: Array,
    pooled_depth: Array,
    strands_seen: Array,
    shift: int,
    may_repeat: bool,
    positions: Array,
    strands: Array,
    methylated: Array,
    depth: Array,
) -> tuple[int, int]:
    """Return how many calls were added, and the first repeated one or -1."""
    added = slot = 0
    for row in range(len(positions) if len(cpgs) else 0):
        position = positions[row] + shift
        # Sorted calls, the usual case, are found within a step or two of the last one.
        if slot + 2 < len(cpgs) and cpgs[slot] <= position < cpgs[slot + 2]:
            slot += cpgs[slot + 1] <= position
        else:
            slot, beyond = 0, len(cpgs)  # np.searchsorted takes a second to compile
            while beyond - slot > 1:
                middle = (slot + beyond) // 2
                slot, beyond = (middle, beyond) if cpgs[middle] <= position else (slot, middle)
        on_g = position - cpgs[slot]
        if (on_g == 0 and strands[row] >= 0) or (on_g == 1 and strands[row] <= 0):
            if strands_seen[slot] & (1 << on_g) and not may_repeat:
                return added, row
            strands_seen[slot] |= 1 << on_g
            pooled_methylated[slot] += methylated[row]
            pooled_depth[slot] += depth[row]
            added += 1
    return added, -1
