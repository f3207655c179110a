"""Which rows make one replicate, and which controls go with it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from epibind.study.samples import Assay, ReadSet, Sample


def pool_replicates(samples: Sequence[Sample]) -> list[ReadSet]:
    """Pool the rows of one condition and replicate or, where none is given, of one name."""
    _require_conditions(samples)
    pooled: dict[tuple[str, str], ReadSet] = {}
    for sample in samples:
        condition = sample.cell_name
        number = sample.replicate or sample.name
        if number is None:
            taken = {key[1] for key in pooled if key[0] == condition}
            number = next(
                str(n) for n in range(len(taken) + 1, 2 * len(taken) + 2) if str(n) not in taken
            )
        if (condition, number) not in pooled:
            is_free = sample.name not in {other.name for other in pooled.values()}
            name = sample.name if sample.name and is_free else f"{condition}_{number}"
            pooled[condition, number] = ReadSet(name, condition, sample.row.fields)
        replicate = pooled[condition, number]
        replicate.samples.append(sample)
        replicate.reads += sample.row.paths("reads")
        replicate.spike_ins = distinct([*replicate.spike_ins, *sample.row.paths("spike_in")])
    return list(pooled.values())


def assign_controls(replicates: list[ReadSet], rows: Sequence[Sample], share: bool) -> list[Sample]:
    """Give each replicate its own control, or else its condition's, or else the study's.

    With `share`, a condition's includes those of its other replicates. Returns the rows used.
    """
    by_name: dict[str, list[Sample]] = {}
    for sample in rows:
        by_name.setdefault(sample.name or "", []).append(sample)
    used, named = list[Sample](), {name for row in rows for name in row.row.values("control")}
    for replicate in replicates:
        for sample in replicate.samples:
            for name in sample.row.values("control"):
                used += by_name.get(name, [])
                files = _reads_of(by_name.get(name, [])) or [sample.row.file_named(name)]
                replicate.controls = distinct([*replicate.controls, *files])
    unnamed = [row for row in rows if row.assay is Assay.CONTROL and row.name not in named]
    stated = {replicate: replicate.controls for replicate in replicates}
    for replicate in (each for each in replicates if not each.controls):
        first = replicate.samples[0]
        alike = [row for row in unnamed if row.condition == first.condition]
        number = first.replicate or str(_rank(replicate, replicates))
        chosen = [row for row in alike if row.replicate == number]
        chosen = chosen or [row for row in alike if row.replicate is None] or alike
        siblings = [each for each in replicates if share and each.condition == replicate.condition]
        shared = distinct(file for sibling in siblings for file in stated[sibling])
        if not chosen and not shared:
            chosen = [row for row in unnamed if row.condition is None]
        used += chosen
        replicate.controls = _reads_of(chosen) or shared
    return used


def distinct(paths: Iterable[Path]) -> list[Path]:
    return list(dict.fromkeys(paths))


def _rank(replicate: ReadSet, replicates: list[ReadSet]) -> int:
    return [each for each in replicates if each.condition == replicate.condition].index(
        replicate
    ) + 1


def _reads_of(samples: Iterable[Sample]) -> list[Path]:
    return distinct(path for sample in samples for path in sample.row.paths("reads"))


def _require_conditions(samples: Sequence[Sample]) -> None:
    """Only a sheet of one condition may leave it out."""
    names: dict[str, str | None] = {}
    for sample in (sample for sample in samples if sample.condition is None):
        if any(other.condition for other in samples):
            raise sample.row.error("the condition is empty. Fill it in.")
        if sample.replicate and names.setdefault(sample.replicate, sample.name) != sample.name:
            raise sample.row.error(
                f"two samples are replicate {sample.replicate}. Add a condition column."
            )
