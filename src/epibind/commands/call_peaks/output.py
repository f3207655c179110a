"""What `call-peaks` says and writes."""

from functools import partial
from pathlib import Path

import polars as pl

from epibind.analysis.peaks.result import Calls
from epibind.commands.call_peaks import text
from epibind.commands.shared.outputs import Content, Presentation, file_stems
from epibind.formats.bigwig import write_bigwig
from epibind.formats.intervals import write_narrowpeak
from epibind.formats.motifs.stored import write_stored
from epibind.plotting.conclusion import Conclusion


def condition_file_names(conditions: list[str]) -> list[str]:
    stems = file_stems(conditions)
    return [f"{stem}.{kind}" for stem in stems for kind in ("narrowPeak", "specific.bed", "bigwig")]


def _condition_files(calls: Calls) -> dict[str, Content]:
    contents: list[Content] = []
    for condition in calls.conditions:
        contents.append(partial(write_narrowpeak, calls.peaks(condition)))
        contents.append(_marked(calls, pl.col("specific_to") == condition))
        track = partial(_write_track, calls, condition)
        contents.append(track if calls.settings.tracks else None)
    return dict(zip(condition_file_names(calls.conditions), contents, strict=True))


def _write_track(calls: Calls, condition: str, path: Path) -> None:
    write_bigwig(calls.coverage.steps(condition), calls.lengths, path)


def _depending_on_normalization(calls: Calls) -> pl.DataFrame | None:
    rows = calls.differential.filter("depends_on_normalization")
    return rows.drop("depends_on_normalization") if len(rows) else None


def _for_browsers(calls: Calls) -> pl.DataFrame:
    """Name each event by its kind, and shade it by its rank, as most p-values would all be black."""
    reads = pl.sum_horizontal(f"{condition}_reads" for condition in calls.conditions)
    name = pl.lit("event")
    if "shared" in calls.events.columns:
        kinds = (pl.when(kind).then(pl.lit(kind)) for kind in ("shifted", "shared"))
        name = pl.coalesce("specific_to", *kinds, name)
    score = 1000 * reads.rank("max") / pl.len()
    return calls.events.with_columns(name=name, score=score)["chrom", "position", "name", "score"]


def _marked(calls: Calls, mark: pl.Expr) -> pl.DataFrame | None:
    return calls.marked(mark) if len(calls.conditions) > 1 else None


OUTPUT = Presentation(
    Calls,
    conclusion=lambda result: Conclusion(text.headline(result), text.lead(result), result.notes),
    report="report:calls_report",
    files={
        "events.tsv": lambda result: result.events,
        "events.ucsc.bed": _for_browsers,
        "counts.tsv": lambda result: result.counts,
        "differential.tsv": lambda result: result.differential,
        "depends_on_normalization.tsv": _depending_on_normalization,
        "motifs.json": lambda result: (
            partial(write_stored, result.motifs) if result.motifs else None
        ),
        "shared.bed": lambda result: _marked(result, pl.col("shared")),
        "shifted.bed": lambda result: _marked(result, pl.col("shifted")),
    },
    named_files=_condition_files,
)
