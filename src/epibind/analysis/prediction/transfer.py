"""Models tested within and across cell types, as in Figure 9 of Grau et al. (2023)."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from epibind.analysis.discovery.run import first_motif_in_each_form
from epibind.analysis.prediction.feature_set import Classifier, kind_of
from epibind.analysis.prediction.folds import FoldPlan
from epibind.analysis.prediction.held_out import curve_of, held_out_scores
from epibind.analysis.prediction.labels import ProfiledCells
from epibind.analysis.prediction.pool import Pool
from epibind.genome.intervals import overlaps_any
from epibind.genome.methylome import with_methylome
from epibind.genome.regions import Regions, peak_windows
from epibind.motifs.motif import Motif
from epibind.runtime.progress import announce, tracked

COMPARED = "compared"
"""This is the kind of the features of the motifs that are learned only to be compared."""

_MOST_COMPARED = 6
"""The pairs of cell types grow with the square of this."""

_LEAST_TO_LEARN_A_MOTIF, _MOST_TO_LEARN_A_MOTIF = 100, 5000
"""Fewer peaks rarely give a motif, and more do not improve it."""


def compared_motifs(
    cells: Sequence[ProfiledCells], plan: FoldPlan, seed: int
) -> tuple[dict[tuple[int, str], Motif], list[str]]:
    """Learn each cell type's plain PWM and methylated LSlim model, off the first tested fold."""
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
        peaks = cell.peaks.filter(overlaps_any(cell.summits, plan.outside(plan.tested[:1])))
        windows = peak_windows(peaks).sort(
            "signal", descending=True, nulls_last=True, maintain_order=True
        )
        forms = {}
        if len(windows) >= _LEAST_TO_LEARN_A_MOTIF:
            genome = with_methylome(cell.evidence.genome, cell.evidence.methylome)
            regions = Regions.from_windows(windows.head(_MOST_TO_LEARN_A_MOTIF), genome).usable()
            forms = {
                motif.id: motif
                for motif in first_motif_in_each_form(regions, None, ("pwm", "lslim"), seed)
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
    cells: Sequence[ProfiledCells],
    learned: list[tuple[int, str]],
    folds: Sequence[int],
    setup: type[Classifier],
    seed: int,
) -> pl.DataFrame | None:
    """Train on each cell type and test on each, if there are several."""
    if len(cells) < 2:
        return None
    jobs = [(number, "given", "") for number in range(len(cells))]
    jobs += [(number, form, f"{COMPARED}{rank}:") for rank, (number, form) in enumerate(learned, 1)]

    def rows_of(job: tuple[int, str, str]) -> list[tuple[Any, ...]]:
        trained, form, prefix = job
        if prefix:
            # As in the paper, methylation reaches the compared models only through their motifs.
            view = pool.only(lambda name: name.startswith((prefix, "accessibility:")))
        else:
            # The sequence model has seen every cell type, so it would blur the comparison.
            view = pool.only(lambda name: kind_of(name) not in (COMPARED, "words", "tuned"))
        tested_folds = folds[:1] if prefix else folds
        scores = held_out_scores(view, tested_folds, setup, seed, pool.cells == trained)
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
        row
        for rows in tracked(map(rows_of, jobs), "Comparing cell types", len(jobs))
        for row in rows
    ]
    return pl.DataFrame(
        rows, ["motifs", "trained_on", "tested_on", "setting", "average_precision"], orient="row"
    )
