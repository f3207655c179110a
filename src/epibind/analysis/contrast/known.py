"""Which motifs of a library have sites in more of the foreground than of the background."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
import polars as pl

from epibind.analysis.contrast.pair import Pair
from epibind.genome.sequences import Sequences
from epibind.motifs.background import Background
from epibind.motifs.motif import Motif, plain_frequencies
from epibind.motifs.scanning.scanner import Scanner
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.stats.enrichment import fisher_p_value
from epibind.stats.linear import q_values

_SITE_P_VALUES = (1e-4, 1e-3, 1e-2, 1.0)
"""A motif too short to reach one of these takes the next."""


def known_enrichment(pair: Pair, library: Sequence[Motif]) -> pl.DataFrame:
    """One row per motif, best first. Methylation is ignored."""
    pair = Pair(*(part.unmethylated() for part in pair.equally_long()))
    background = Background(pair.composition)
    letters = sum(len(part.letters) for part in pair)
    waiting = [_plain(motif, str(number)) for number, motif in enumerate(library)]
    counts = np.zeros((2, len(library)), np.int64)
    for p_value in _SITE_P_VALUES:
        if not waiting:
            break
        scanner = Scanner.of_motifs(waiting, background, p_value, letters)
        numbers = [int(target.label) for target in scanner.targets]
        for totals, part in zip(counts, pair, strict=True):
            blocks = (block for _, block in part.blocks())
            totals[numbers] += sum(ordered_map(partial(_sequences_with_site, scanner), blocks))
        waiting = [motif for motif in waiting if motif.label in scanner.unreachable]
    ours, theirs = map(len, pair)
    test = cache(fisher_p_value)
    p_values = np.array([test(hits, ours, others, theirs) for hits, others in counts.T])
    table = {
        "id": [motif.id for motif in library],
        "name": [motif.name for motif in library],
        "consensus": [motif.consensus for motif in library],
        "foreground": counts[0],
        "background": counts[1],
        "foreground_share": counts[0] / ours,
        "background_share": counts[1] / theirs,
        "p_value": p_values,
        "q_value": q_values(p_values),
    }
    return pl.DataFrame(table).sort(
        "p_value", pl.col("background_share") - pl.col("foreground_share"), maintain_order=True
    )


def _plain(motif: Motif, label: str) -> Motif:
    if motif.methylated_share is None:
        return Motif(label, label, motif.model, motif.frequencies)
    return Motif.from_counts(label, label, 100 * plain_frequencies(motif.frequencies))


def _sequences_with_site(scanner: Scanner, block: Sequences) -> Array:
    present = np.zeros((len(block), len(scanner.targets)), bool)
    for finder in scanner.finders:
        hits = finder.find(block)
        present[np.searchsorted(block.bounds, hits.start, "right") - 1, hits.target] = True
    return present.sum(axis=0)
