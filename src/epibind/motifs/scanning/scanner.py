"""Hits of many motifs as one sorted stream of tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import polars as pl

from epibind.genome.alphabet import PLAIN, STRAND_SIGNS, decode_stretches
from epibind.genome.sequences import Sequences
from epibind.genome.source import CHUNK, Genome, fetch_windows
from epibind.motifs.background import Background
from epibind.motifs.motif import Motif
from epibind.motifs.p_values import score_tail
from epibind.motifs.scanning import local
from epibind.motifs.scanning.finders import Finder, Hits, ModelFinder
from epibind.motifs.scanning.pbm import EScores, PbmFinder
from epibind.motifs.scanning.pwm_lanes import PwmLanes
from epibind.motifs.scanning.territory import Territory
from epibind.motifs.words import is_plain_pwm
from epibind.runtime.jit import Array
from epibind.runtime.parallel import cluster_map, ordered_map
from epibind.runtime.progress import tracked

HIT_SCHEMA = {
    "chrom": pl.String,
    "start": pl.Int64,
    "end": pl.Int64,
    "name": pl.String,
    "score": pl.Float64,
    "strand": pl.String,
    "p_value": pl.Float64,
    "site": pl.String,
}
LEVEL_SCHEMA = {"level": pl.Float64, "cpgs": pl.Int64}
_REPETITIVE = ("chrom", "name", "strand")
_HITS_PER_PARTITION = 100_000
"""A table of so many takes about 10 MB."""

_MOST_LENIENT = 1e-3


@dataclass(frozen=True, eq=False)
class Scanner:
    targets: Sequence[Motif | EScores]
    """Narrowest first, so that hits sorted by start and target are sorted by end too."""
    finders: list[Finder]
    background: Background
    hit_rate: float
    """Expected hits per letter."""
    unreachable: dict[str, float]
    """The motifs that cannot reach the p-value, each with the best that it can."""

    @classmethod
    def of_motifs(
        cls,
        motifs: Sequence[Motif],
        background: Background,
        p_value: float,
        lenient: bool = False,
    ) -> Self:
        """If `lenient`, a motif too short for the p-value takes its best words, up to p = 0.001."""
        motifs = sorted(motifs, key=lambda motif: motif.width)
        finding = ordered_map(partial(_calibrated, background, p_value, lenient), enumerate(motifs))
        models = list(tracked(finding, "Computing thresholds", len(motifs)))
        unreachable = {
            motifs[model.target].label: float(model.tail.p_values[-1])
            for model in models
            if model.threshold == np.inf
        }
        models = [model for model in models if model.threshold < np.inf]
        finders: list[Finder] = [model for model in models if not is_plain_pwm(model.scorer)]
        if pwms := [model for model in models if is_plain_pwm(model.scorer)]:
            finders.append(PwmLanes(pwms))
        return cls(motifs, finders, background, 2 * p_value * len(models), unreachable)

    @classmethod
    def of_pbm(cls, table: EScores, background: Background, least: float) -> Self:
        finder = PbmFinder(table, least, background.frequencies)
        return cls([table], [finder], background, float(np.mean(table.scores >= least)), {})

    def batches(
        self,
        territory: Territory,
        local_background: bool = False,
        *,
        levels: bool = False,
        enums: bool = False,
    ) -> Iterator[pl.DataFrame]:
        """Yield at least one table. With `levels`, each hit has the methylation of its CpGs.

        With `enums`, repetitive text stays as numbers, and each table has its own categories.
        """
        schema = HIT_SCHEMA | (LEVEL_SCHEMA if levels else {})
        yield pl.DataFrame(
            schema=schema | (dict.fromkeys(_REPETITIVE, pl.Enum([])) if enums else {})
        )
        if self.finders:
            # Partitions shrink as hits get commoner, which bounds memory.
            length = int(np.clip(_HITS_PER_PARTITION / max(self.hit_rate, 1e-9), 256, CHUNK))
            margin = local.REACH if local_background else 0
            partitions = list(territory.partitions(length, self.targets[-1].width + 2 * margin))
            scan = partial(self._scan, territory.genome, margin, levels, enums)
            yield from tracked(cluster_map(scan, partitions), "Scanning", len(partitions))

    def find(self, sequences: Sequences) -> Hits:
        """Find the hits, in no order."""
        none = Hits(*(np.zeros(0, kind) for kind in (np.int64, np.int64, bool, float, float)))
        found = [finder.find(sequences) for finder in self.finders] or [none]
        return Hits(*map(np.concatenate, zip(*found, strict=True)))

    @cached_property
    def _columns(self) -> pl.DataFrame:
        rows = [(target.label, target.width) for target in self.targets]
        return pl.DataFrame(rows, ["label", "width"], orient="row")

    def _scan(
        self, genome: Genome, margin: int, levels: bool, enums: bool, pieces: pl.DataFrame
    ) -> pl.DataFrame:
        limit = pl.min_horizontal(pl.col("end") + self.targets[-1].width - 1, "limit")
        floor = pl.col("origin") if margin else 0
        windows = pieces.select(
            "chrom", start=(pl.col("start") - margin).clip(floor), end=limit + margin
        )
        sequences = fetch_windows(genome, windows)
        found = self.find(sequences)
        keys = (found.start * len(self.targets) + found.target) * 2 + found.reverse
        order = np.argsort(keys)
        found = Hits(*(column[order] for column in found))

        counts = np.diff(np.searchsorted(found.start, sequences.bounds))
        rows = np.repeat(np.arange(len(pieces), dtype=np.uint32), counts)
        # What to add to a place in the letters, to get its coordinate.
        shifts = windows["start"].to_numpy() - sequences.starts
        first, last, limits = (
            np.repeat(pieces[name].to_numpy() - shifts, counts)
            for name in ("start", "end", "limit")
        )
        widths = self._columns["width"].to_numpy()[found.target]
        kept = (found.start >= first) & (found.start < last) & (found.start + widths <= limits)
        if margin:
            arguments = sequences.letters, sequences.bounds, rows, found.start, widths
            corrections = local.local_corrections(*arguments, self.background.frequencies)
            found = found._replace(score=found.score + corrections)
            kept &= found.score > 0

        starts = found.start + np.repeat(shifts - pieces["origin"].to_numpy(), counts)
        all_plain = all(target.alphabet == PLAIN for target in self.targets)
        shown = sequences.unmethylated() if all_plain else sequences
        chroms, names, signs = (
            text.cast(pl.Enum(text.unique(maintain_order=True))) if enums else text
            for text in (pieces["label"], self._columns["label"], pl.Series(STRAND_SIGNS))
        )
        columns = (
            chroms.gather(rows),
            starts,
            starts + widths,
            names.gather(found.target.astype(np.uint32)),
            found.score.round(4),
            signs.gather(found.reverse.astype(np.uint32)),
            found.p_value,
            decode_stretches(shown.letters, found.start, widths, found.reverse),
        )
        table = pl.DataFrame(dict(zip(HIT_SCHEMA, columns, strict=True)))
        if levels:
            table = table.hstack(_hit_levels(sequences, found.start, widths))
        count = int(kept.sum())
        return table.head(count) if kept[:count].all() else table.filter(kept)


def _hit_levels(sequences: Sequences, starts: Array, widths: Array) -> pl.DataFrame:
    """Average the measured CpGs that lie wholly within each hit, and count them."""
    places, levels = sequences.cpgs()
    places, levels = places[np.isfinite(levels)], levels[np.isfinite(levels)]
    first, last = np.searchsorted(places, [starts, starts + widths - 1])
    sums = np.append(0, levels.cumsum(dtype=float))
    means = np.where(last > first, sums[last] - sums[first], np.nan) / np.maximum(last - first, 1)
    return pl.DataFrame([means.round(3), last - first], LEVEL_SCHEMA, orient="col").fill_nan(None)


def _calibrated(
    background: Background, p_value: float, lenient: bool, numbered: tuple[int, Motif]
) -> ModelFinder:
    target, motif = numbered
    if motif.alphabet == PLAIN:
        background = Background(background.frequencies)
    scorer = motif.scorer(background.frequencies)
    tail = score_tail(scorer, background, p_value)
    if lenient and p_value < (best := 1.001 * float(tail.p_values[-1])) < _MOST_LENIENT:
        p_value, tail = best, score_tail(scorer, background, best)
    return ModelFinder(
        target, scorer if is_plain_pwm(scorer) else scorer.compiled(), tail, tail.threshold(p_value)
    )
