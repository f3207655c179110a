"""From what a sheet holds to the steps that it allows."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from epibind.commands.run.step_list import (
    PEAKS_TO_DISCOVER,
    PEAKS_TO_LEARN,
    Binding,
    GenomeFile,
    OwnFile,
    StepList,
)
from epibind.commands.run.steps import SHEET_NAME, Requirement, Row, Step
from epibind.commands.shared.known_library import load_library
from epibind.commands.shared.outputs import file_stems
from epibind.formats.bigwig import is_bigwig
from epibind.formats.methylome import is_stored_methylome
from epibind.formats.sequences import holds_sequences
from epibind.study import Assay, ReadSet, Sample, Study

_ARRAYS_IN_A_COHORT = 3
_FILE_COLUMNS = ("reads", "peaks", "relaxed_peaks", "methylation", "accessibility", "array")


@dataclass(frozen=True, eq=False)
class Plan:
    study: Study
    folder: Path
    genome: GenomeFile
    steps: list[Step]
    advice: list[str]
    """What further data would add."""

    def used_rows(self) -> list[Sample]:
        read = {path for step in self.steps for path in step.input_paths()}
        return [
            sample
            for sample in self.study.samples
            if any(path in read for column in _FILE_COLUMNS for path in sample.row.paths(column))
        ]


class Planner:
    def __init__(
        self, study: Study, folder: Path, options: dict[str, Any], always_evaluates: bool
    ) -> None:
        self.study, self.folder, self.options = study, folder, options
        self.always_evaluates = always_evaluates
        self._genome = GenomeFile(options["genome"])
        self._list, self._advice = StepList(folder, options), list[str]()

    def plan(self) -> Plan:
        for sample in self.study.samples:
            for column in _FILE_COLUMNS:
                sample.row.paths(column)  # which refuses a missing file
            if (
                sample.assay is Assay.METHYLATION
                and not self.study.cell_type(sample.cell_name).methylation
            ):
                raise sample.row.error(
                    "this row has no methylation calls. Call them first, by Bismark or MethylDackel, "
                    "say, and give them under 'methylation'."
                )
        cells = {name: self.study.cell_type(name) for name in self.study.cell_names()}
        self._accessibility = {name: cell.accessibility for name, cell in cells.items()}
        self._methylomes = {
            name: self._methylome(name, cell.methylation) for name, cell in cells.items()
        }
        factors = {factor: self._bindings(factor) for factor in self.study.factors}
        motifs = {each: self._motifs(each) for bindings in factors.values() for each in bindings}
        for bindings in factors.values():
            self._differences(bindings, motifs)
        self._evaluation(factors)
        self._footprints(motifs)
        self._cohort()
        for bindings in factors.values():
            self._predictions(bindings)
        if not self._list.steps:
            raise self.study.samples[0].row.error(
                "nothing can be done with this sheet. Give each row a file under 'reads' (with "
                "its 'assay': ChIP-seq, CUT&RUN, ATAC-seq or DNase-seq), 'peaks' or 'methylation'."
            )
        self._advise(factors)
        return Plan(self.study, self.folder, self._genome, self._list.steps, self._advice)

    def _methylome(self, condition: str, calls: list[Path]) -> Path | None:
        if not calls or (len(calls) == 1 and is_stored_methylome(calls[0])):
            return next(iter(calls), None)
        arguments = {"calls": calls, "output": OwnFile("methylome.parquet")}
        folder = self._list.add("methylome", [condition], condition, arguments, condition=condition)
        return folder / "methylome.parquet"

    def _bindings(self, factor: str) -> list[Binding]:
        """A condition whose rows all have peaks starts there; any other starts at its reads."""
        bindings, given = [], self.study.peak_rows(factor)
        open_rows = [row for row in self.study.chip_rows(factor) if not row.has("peaks")]
        is_compared = len({row.condition for row in self.study.chip_rows(factor)}) > 1
        if open_rows or is_compared:
            replicates = self.study.chip_replicates(factor)
            conditions = list(dict.fromkeys(replicate.condition for replicate in replicates))
            rows = [_replicate_row(each) | {"factor": factor} for each in replicates]
            arguments = {"reads": OwnFile(SHEET_NAME)}
            folder = self._list.add(
                "call_peaks", [factor], factor, arguments, factor=factor, rows=rows
            )
            for condition, stem in zip(conditions, file_stems(conditions), strict=True):
                peaks = folder / f"{stem}.narrowPeak"
                bindings.append(Binding(factor, condition, condition, peaks, is_called=True))
        called = {binding.condition for binding in bindings}
        for sample in (sample for sample in given if sample.cell_name not in called):
            condition = label = sample.cell_name
            if sum(other.cell_name == condition for other in given) > 1:
                label = (
                    sample.name or f"{condition} {sample.replicate or f'line {sample.row.line}'}"
                )
            bindings.append(
                Binding(factor, condition, label, sample.row.path("peaks"), is_called=False)
            )
        return bindings

    def _motifs(self, binding: Binding) -> Path:
        is_sequence = not binding.is_called and holds_sequences(binding.peaks)
        methylome = None if is_sequence else self._methylomes.get(binding.condition)
        arguments = {"peaks": binding.peaks, "methylation": methylome}
        arguments |= {"gtf": None} if is_sequence else {}
        folder = self._list.add_for(
            binding, "discover", arguments, binding.enough(PEAKS_TO_DISCOVER)
        )
        self._list.add_for(binding, "learn", arguments, binding.enough(PEAKS_TO_LEARN))
        return folder / "motifs.json"

    def _differences(self, bindings: list[Binding], motifs: dict[Binding, Path]) -> None:
        """Each cell type is set against the sheet's first."""
        first, *others = _one_for_each_cell(bindings)
        for other in others:
            pair, factor = (first, other), first.factor
            names = [factor, first.condition, "vs", other.condition]
            title = f"{factor}, {first.condition} against {other.condition}"
            enough = [need for each in pair for need in each.enough(PEAKS_TO_DISCOVER)]
            arguments: dict[str, Any] = {"foreground": first.peaks, "background": other.peaks}
            if first.is_called and other.is_called and len(others) == 1:
                arguments = {"foreground": first.peaks.with_name("differential.tsv")}
            self._list.add(
                "contrast",
                names,
                title,
                arguments | {"gtf": None},
                factor=factor,
                requirements=enough,
            )
            if all(self._methylomes.get(each.condition) for each in pair):
                self._list.add(
                    "explain",
                    names,
                    title,
                    {"motifs": motifs[first], "sheet": OwnFile(SHEET_NAME)},
                    factor=factor,
                    rows=[*map(self._binding_row, pair)],
                    requirements=[*enough, Requirement(motifs[first], 1, "motifs")],
                )

    def _evaluation(self, factors: dict[str, list[Binding]]) -> None:
        """The paper's comparison across factors needs several, each in several cell types."""
        usable = [
            [each for each in _one_for_each_cell(bindings) if self._methylomes.get(each.condition)]
            for bindings in factors.values()
        ]
        if not self.always_evaluates:
            usable = [bindings for bindings in usable if len(bindings) > 1]
            if len(usable) < 2:
                return
        for bindings in filter(None, usable):
            factor = bindings[0].factor
            self._list.add(
                "evaluate",
                [factor],
                factor,
                {"sheet": OwnFile(SHEET_NAME)},
                factor=factor,
                rows=[*map(self._binding_row, bindings)],
                requirements=[need for each in bindings for need in each.enough(PEAKS_TO_LEARN)],
            )

    def _footprints(self, motifs: dict[Binding, Path]) -> None:
        """A bigWig of coverage tells where chromatin is open, but not where it was cut."""
        cut = {
            name: files
            for name, files in self._accessibility.items()
            if files and not any(map(is_bigwig, files))
        }
        regions = {}
        for condition, reads in cut.items():
            arguments: dict[str, Any] = {"reads": reads, "assay": self.study.open_assay(condition)}
            folder = self._list.add(
                "footprint_correct", [condition], condition, arguments, condition=condition
            )
            regions[condition] = folder / "open_regions.bed"
        for binding, models in motifs.items():
            if binding.condition not in cut:
                continue
            found = [Requirement(models, 1, "motifs")]
            arguments = {"motifs": models, "motif": "motif1", "output": OwnFile("sites.bed")}
            arguments |= {"methylation": self._methylomes.get(binding.condition)}
            sites = self._list.add_for(binding, "scan", arguments, found) / "sites.bed"
            arguments = {"sites": sites, "cuts": cut[binding.condition], "peaks": binding.peaks}
            arguments |= {"assay": self.study.open_assay(binding.condition)}
            self._list.add_for(binding, "footprint_train", arguments, [])
        if len(cut) > 1:
            replicates = [each for each in self.study.open_replicates() if each.condition in cut]
            arguments = {"motifs": self._library(), "sheet": OwnFile(SHEET_NAME)}
            rows = [*map(_replicate_row, replicates)]
            self._list.add("footprint_diff", [], " and ".join(cut), arguments, rows=rows)

    def _library(self) -> Any:
        return self.options["library"] or load_library(None, self._genome.opened).source

    def _cohort(self) -> None:
        by_matrix: dict[Path, list[Row]] = {}
        for sample in self.study.samples:
            if matrix := self.study.matrix_of(sample):
                row: Row = {
                    "sample": sample.name or sample.condition,
                    "condition": sample.condition,
                }
                by_matrix.setdefault(matrix, []).append(row)
        for matrix, rows in by_matrix.items():
            arguments = {"motifs": self._library(), "matrix": matrix}
            if len(rows) < _ARRAYS_IN_A_COHORT:  # the sheet names the matrix, not its samples
                rows = []
            arguments |= {"samples": OwnFile(SHEET_NAME) if rows else None}
            name = matrix.name.partition(".")[0]
            self._list.add("activity", [name], name, arguments, rows=rows)

    def _predictions(self, bindings: list[Binding]) -> None:
        """A model uses the evidence that both its training cells and its target have."""
        factor, known = bindings[0].factor, _one_for_each_cell(bindings)
        models: dict[tuple[str, ...], Path] = {}
        for target in self._methylomes:
            if any(binding.condition == target for binding in known):
                continue
            evidence = self._evidence(target)
            shared = [
                tuple(kind for kind in evidence if kind in self._evidence(each.condition))
                for each in known
            ]
            if not (kinds := max(shared, key=len)):
                if evidence:
                    self._advice.append(
                        f"To predict {factor} in {target}, a cell type with its ChIP data needs "
                        f"{' or '.join(evidence)} too."
                    )
                continue
            if kinds not in models:
                cells = [each for each, has in zip(known, shared, strict=True) if has == kinds]
                rows = [
                    {"factor": factor, "condition": each.condition, "peaks": [each.peaks]}
                    | self._evidence(each.condition, kinds)
                    for each in cells
                ]
                names = [factor, *(kinds if models else ())]
                enough = [need for each in cells for need in each.enough(PEAKS_TO_DISCOVER)]
                title = f"{factor} in {' and '.join(each.condition for each in cells)}"
                arguments: dict[str, Any] = {"sheet": OwnFile(SHEET_NAME)}
                folder = self._list.add(
                    "predict_train",
                    names,
                    title,
                    arguments,
                    factor=factor,
                    rows=rows,
                    requirements=enough,
                )
                models[kinds] = folder / "model.json"
            arguments = {"model": models[kinds]} | self._evidence(target, kinds)
            title = f"{factor} in {target}"
            self._list.add(
                "predict_apply", [factor, target], title, arguments, factor=factor, condition=target
            )

    def _evidence(self, condition: str, kinds: Sequence[str] | None = None) -> dict[str, Any]:
        methylome = self._methylomes.get(condition)
        files = {
            "accessibility": self._accessibility.get(condition),
            "methylation": methylome and [methylome],
        }
        return {
            kind: paths
            for kind, paths in files.items()
            if paths and (kinds is None or kind in kinds)
        }

    def _binding_row(self, binding: Binding) -> Row:
        row: Row = {
            "factor": binding.factor,
            "condition": binding.condition,
            "peaks": [binding.peaks],
        }
        return row | self._evidence(binding.condition, ["methylation"])

    def _advise(self, factors: dict[str, list[Binding]]) -> None:
        bound = list(dict.fromkeys(each.condition for group in factors.values() for each in group))
        if not bound:
            self._advice.append(
                "ChIP-seq reads or peaks would add motifs, footprints and predictions."
            )
        for files, gain in (
            (self._methylomes, "Methylation calls for {} would show whether methylation matters."),
            (self._accessibility, "ATAC-seq or DNase-seq for {} would add footprints."),
        ):
            if lacking := [name for name in bound if not files.get(name)]:
                self._advice.append(gain.format(", ".join(lacking)))
        if len(self._methylomes) == 1 and bound:
            self._advice.append(
                "A second cell type would add differences if it has ChIP data, or predictions if it "
                "has accessibility or methylation."
            )
        if bound and "gtf" not in self.options:
            self._advice.append("A --gtf would add each peak's nearest gene.")


def _one_for_each_cell(bindings: list[Binding]) -> list[Binding]:
    first: dict[str, Binding] = {}
    for binding in bindings:
        first.setdefault(binding.condition, binding)
    return list(first.values())


def _replicate_row(replicate: ReadSet) -> Row:
    row: Row = {
        "sample": replicate.name,
        "condition": replicate.condition,
        "reads": replicate.reads,
    }
    row |= {"control": replicate.controls, "spike_in": replicate.spike_ins}
    row |= {name: replicate.fields.get(name) for name in ("assay", "group")}
    return row | {"barcodes": replicate.samples[0].row.paths("barcodes")}
