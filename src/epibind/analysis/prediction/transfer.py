"""Models tested within and across cell types, as in Figure 9 of Grau et al. (2023)."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from epibind.analysis.discovery.run import first_motif_in_each_form
from epibind.analysis.prediction.held_out import (
    FOLDS,
    curve_of,
    held_out_scores,
)
from epibind.analysis.prediction.labels import CellType
from epibind.analysis.prediction.model import Classifier
from epibind.analysis.prediction.pool import Pool
from epibind.genome.intervals import overlaps_any
from epibind.genome.methylome import with_methylome
from epibind.genome.regions import Regions, peak_windows
from epibind.motifs.motif import Motif
from epibind.runtime.progress import announce, tracked

_MOST_COMPARED = 6
_LEAST_TO_LEARN_A_MOTIF, _MOST_TO_LEARN_A_MOTIF = 100, 5000


def learned_motifs(
    cells: Sequence[CellType], pieces: pl.DataFrame, seed: int
) -> tuple[dict[tuple[int, str], Motif], list[str]]:
    """For Figure 9: each cell type's plain PWM and methylated LSlim model, learned off fold 0."""
    if len(cells) < 2:
        return {}, []
    if len(cells) > _MOST_COMPARED or any(cell.evidence.methylome is None for cell in cells):
        return {}, [
            f"Kinds of motif are compared only for up to {_MOST_COMPARED} cell types, each with a "
            "methylome."
        ]
    learned, notes = dict[tuple[int, str], Motif](), []
    for number, cell in enumerate(cells):
        announce(f"Learning motifs of {cell.name}")
        peaks = cell.peaks.filter(overlaps_any(cell.summits, pieces.filter(pl.col("fold") != 0)))
        windows = peak_windows(peaks).sort(
            "signal", descending=True, nulls_last=True, maintain_order=True
        )
        forms = {}
        if len(windows) >= _LEAST_TO_LEARN_A_MOTIF:
            genome = with_methylome(cell.evidence.genome, cell.evidence.methylome)
            regions = Regions.from_windows(windows.head(_MOST_TO_LEARN_A_MOTIF), genome).usable()
            forms = {
                own.id: own
                for own in first_motif_in_each_form(regions, None, ("pwm", "lslim"), seed)
            }
        if {"pwm_plain", "lslim_methyl"} <= forms.keys():
            learned |= {(number, form): forms[form] for form in ("pwm_plain", "lslim_methyl")}
        else:
            notes.append(
                f"No motif could be learned in {cell.name}, so its kinds are not compared."
            )
    return learned, notes


def transfer_table(
    pool: Pool,
    cells: Sequence[CellType],
    learned: list[tuple[int, str]],
    setup: type[Classifier],
    seed: int,
) -> pl.DataFrame:
    jobs = [(number, "given", "") for number in range(len(cells))]
    jobs += [(number, form, f"learned{rank}:") for rank, (number, form) in enumerate(learned, 1)]

    def rows_of(job: tuple[int, str, str]) -> list[tuple[Any, ...]]:
        trained, form, prefix = job
        # As in the paper, methylation reaches the compared models only through their motifs.
        view = pool.only(
            lambda name: (
                name.startswith((prefix, "accessibility:")) if prefix else "learned" not in name
            )
        )
        scores = held_out_scores(
            view, pool.cells == trained, range(1 if prefix else FOLDS), setup, seed
        )
        return [
            (
                form,
                cells[trained].name,
                cell.name,
                "within" if tested == trained else "across",
                curve_of(pool, scores, setup, pool.cells == tested).average_precision,
            )
            for tested, cell in enumerate(cells)
        ]

    rows = [
        row for own in tracked(map(rows_of, jobs), "Comparing cell types", len(jobs)) for row in own
    ]
    return pl.DataFrame(
        rows, ["motifs", "trained_on", "tested_on", "setting", "average_precision"], orient="row"
    )
