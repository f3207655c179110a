"""Pool strands and replicates of calls into a methylome.

Reads are added up in one slot per CpG of the genome, so memory does not grow with the input.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice, pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from epibind.analysis.methylomes.placement import CpGFit, implied_cpgs
from epibind.genome.alphabet import cpg_starts
from epibind.genome.axis import STRETCH_BITS, GenomeAxis
from epibind.genome.calls import CallSource
from epibind.genome.contigs import canonical, contig_numbers
from epibind.genome.cpgs import CpGs, CpGTable
from epibind.genome.intervals import by_contig
from epibind.genome.methylome import Methylome, level_counts
from epibind.genome.placement import ContigTally
from epibind.genome.source import CHUNK, Genome, fetch_windows, fingerprint
from epibind.genome.tiles import runs_of, tiles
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

    @classmethod
    def of(cls, batch: pl.DataFrame) -> _Calls:
        return cls(*(batch[name].to_numpy() for name in cls._fields))

    def take(self, rows: Array) -> _Calls:
        return _Calls(*(column[rows] for column in self))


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
    tallies = {source: _LevelTally() for source in sources}
    if genome is None:
        slots: dict[str, _Slots] = {}
        notes = _add_unchecked(tallies, slots)
    else:
        pool = _GenomeSlots(genome)
        notes = [_add_source(source, tally, pool) for source, tally in tallies.items()]
        slots = pool.by_contig()
    for source in [source for source, tally in tallies.items() if tally.lacks_unmethylated]:
        if not methylated_only:
            raise InputError(
                f"none of its {tallies[source].calls:,} calls is 0%, so it leaves out the "
                "unmethylated CpGs, and every mean would be too high. Give all covered CpGs, or "
                "store these with `epibind methylome --methylated-only`.",
                source.name,
            )
        notes.append(f"{source.name} lists only methylated CpGs, so mean levels are too high.")
    cpg_count = sum(len(contig.position) for contig in slots.values())
    contigs = _covered(slots, has_depth)
    if genome and (missing := cpg_count - len(contigs.cpgs.position)):
        notes.append(
            f"{missing:,} CpGs of these contigs ({missing / cpg_count:.0%}) have no call, and "
            "count as unmeasured."
        )
    mixture = None
    if cutoff is None:
        mixture = fit_betamix(level_counts(contigs.cpgs))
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


def _covered(slots: dict[str, _Slots], has_depth: bool) -> CpGTable:
    """Keep the CpGs that have reads, and the contigs that have such. `slots` is emptied."""
    names, bounds = list(slots), np.cumsum([0, *(len(each.position) for each in slots.values())])
    position, level, depth = map(np.concatenate, islice(zip(*slots.values(), strict=True), 3))
    slots.clear()
    covered = depth > 0
    np.divide(level, depth, out=level, where=covered)
    depths = np.rint(depth, out=depth).clip(1, out=depth).astype(np.int32) if has_depth else None
    del depth
    numbers = {name: number for number, name in enumerate(names)}
    return CpGTable(numbers, bounds, CpGs(position, level, depths)).only(covered).without_empty()


class _GenomeSlots:
    """Slots for each stretch of the genome's axis, which are made when its first call comes."""

    def __init__(self, genome: Genome) -> None:
        self.genome, self._axis = genome, GenomeAxis(genome.lengths)
        self._stretches, self._offsets = np.divmod(self._axis.starts, 1 << STRETCH_BITS)
        self._lengths = self._axis.ends - self._axis.starts
        self._has_calls = np.zeros(len(genome.lengths), bool)
        self.slots: dict[int, _Slots] = {}

    def placed(self, batch: pl.DataFrame) -> Iterator[tuple[_Slots, _Calls]]:
        """Yield each stretch's calls, with positions along that stretch."""
        contigs = contig_numbers(batch["chrom"], self._axis.numbers)
        self._has_calls[contigs] = True
        calls, stretches = _Calls.of(batch), self._stretches[contigs]
        # A call past its contig's end stays in the gap, however it is shifted.
        positions = np.minimum(calls.position, self._lengths[contigs] + 1) + self._offsets[contigs]
        calls = calls._replace(position=positions.astype(np.int32))
        for stretch in np.flatnonzero(np.bincount(stretches)).tolist():
            if stretch not in self.slots:
                self.slots[stretch] = _empty_slots(self._cpgs_of(stretch))
            yield self.slots[stretch], calls.take(np.flatnonzero(stretches == stretch))

    def by_contig(self) -> dict[str, _Slots]:
        """Hand over the slots of the contigs that have calls, with positions along those."""
        found, names = {}, list(self.genome.lengths)
        for stretch in sorted(self.slots):
            slots, contigs = self.slots.pop(stretch), np.flatnonzero(self._stretches == stretch)
            offsets = self._offsets[contigs].astype(np.int32)
            bounds = np.append(slots.position.searchsorted(offsets), len(slots.position))
            slots.position[:] -= offsets.repeat(np.diff(bounds))
            for contig, (first, last) in zip(contigs, pairwise(bounds.tolist()), strict=True):
                if self._has_calls[contig]:
                    found[names[contig]] = _Slots(*(column[first:last] for column in slots))
        return found

    def _cpgs_of(self, stretch: int) -> Array:
        columns = {"chrom": self._axis.names, "end": self._lengths, "offset": self._offsets}
        contigs = pl.DataFrame(columns).filter(self._stretches == stretch)
        pieces = tiles(contigs.with_columns(start=pl.lit(0, pl.Int64)), CHUNK)
        chunks = ordered_map(partial(_find_cpgs, self.genome), runs_of(pieces, CHUNK, 1))
        return np.concatenate([np.empty(0, np.int32), *chunks])


def _add_source(source: CallSource, levels: _LevelTally, pool: _GenomeSlots) -> str:
    """Add one source's calls, and return a note on what was read."""
    contigs = ContigTally(pool.genome.lengths, source.name, "calls")
    placement, used = CpGFit(pool.genome, source.name), 0
    for slots in pool.slots.values():
        slots.strands_seen[:] = 0
    for batch in source.batches():
        announce("Reading methylation calls")
        if not len(batch := contigs.kept(batch)):
            continue
        levels.observe(batch)
        placement.observe(batch)
        placement.confirm(least_seen=100)
        for slots, calls in pool.placed(batch):
            used += _add(slots, placement.shift, calls, source)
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
            calls = _Calls.of(batch)
            for chrom, rows in by_contig(batch):
                name = spellings.setdefault(canonical(chrom), chrom)
                held.setdefault(name, []).append((source, calls.take(rows)))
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


def _find_cpgs(genome: Genome, pieces: pl.DataFrame) -> Array:
    sequences = fetch_windows(genome, pieces.with_columns(pl.col("end") + 1))
    places = np.flatnonzero(cpg_starts(sequences.letters))
    shifts = (pieces["offset"] + pieces["start"]).to_numpy() - sequences.starts
    return (places + shifts.repeat(np.diff(places.searchsorted(sequences.bounds)))).astype(np.int32)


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
