"""What `footprint batch` says and writes."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from epibind.analysis.footprints.batch import FootprintBatch
from epibind.analysis.footprints.cut_ratio import Footprint
from epibind.analysis.footprints.study import FootprintStudy
from epibind.commands.shared.outputs import (
    Content,
    Presentation,
    file_names_of,
    file_stems,
    write_result,
)
from epibind.genome.contigs import first_few
from epibind.plotting.conclusion import Conclusion

_MOST_NAMED = 8


def folders(motifs: Iterable[str]) -> dict[str, str]:
    """Name each motif's folder. They are sorted first, so that no order changes a name."""
    names = sorted(motifs)
    return {name: f"factors/{stem}" for name, stem in zip(names, file_stems(names), strict=True)}


def file_names(motifs: Iterable[str]) -> list[str]:
    names = file_names_of("footprint_train")
    return [f"{folder}/{name}" for folder in folders(motifs).values() for name in names]


def _conclusion(batch: FootprintBatch) -> Conclusion:
    table = batch.factors
    seen = [
        name
        for name in table["factor"]
        if name in batch.studies and batch.studies[name].has_footprint
    ]
    lead = [f"Footprints, the clearest first: {first_few(seen, _MOST_NAMED)}."] if seen else []
    for verdict, words in (
        (Footprint.NONE, "No footprint"),
        (Footprint.UNDETERMINED, "Cannot tell"),
    ):
        if len(names := table.filter(footprint=verdict.value)["factor"]):
            lead.append(f"{words}: {first_few(names, _MOST_NAMED)}.")
    if len(checked := table.drop_nulls("shape_gain")):
        mean = checked.select(pl.col(pl.Float64).mean()).row(0, named=True)
        lead.append(
            f"Against ChIP peaks ({len(checked)} of the motifs), the mean average precision is "
            f"{mean['without_cuts_average_precision']:.2f} from the sequence alone, "
            f"{mean['without_shape_average_precision']:.2f} with accessibility, and "
            f"{mean['probability_average_precision']:.2f} with the shape of the cuts too."
        )
    notes = list(dict.fromkeys(note for study in batch.studies.values() for note in study.notes))
    if batch.failures:
        notes.append(f"Too little data to train on: {first_few(batch.failures, _MOST_NAMED)}.")
    headline = f"Footprints in {batch.sample}: {len(seen)} of {len(table)} motifs show one"
    return Conclusion(headline, lead, notes)


def _write_study(study: FootprintStudy, batch: FootprintBatch, folder: Path) -> None:
    folder.mkdir()
    # The folder holds what `footprint train` would write, so its summary says so.
    parameters = batch.record.parameters | {"motif": study.factor}
    study.keep_record(replace(batch.record, command="footprint train", parameters=parameters))
    write_result(study, folder, report=False, plot_format="svg")  # the main report adds theirs


def _study_folders(batch: FootprintBatch) -> dict[str, Content]:
    names = folders(batch.factors["factor"])
    return {
        names[name]: partial(_write_study, study, batch) for name, study in batch.studies.items()
    }


OUTPUT = Presentation(
    FootprintBatch,
    conclusion=_conclusion,
    report="report:batch_report",
    files={"factors.tsv": lambda result: result.factors},
    named_files=_study_folders,
)
