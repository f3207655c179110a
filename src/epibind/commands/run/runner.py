"""Do a plan's steps in the order of their needs, here or on a cluster."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from traceback import format_exception_only

import polars as pl

from epibind.commands import function_named
from epibind.commands.run.checks import check_inputs, check_options
from epibind.commands.run.plan import Plan
from epibind.commands.run.reuse import Signatures, earlier_outcome, key_of, write_record
from epibind.commands.run.steps import SHEET_NAME, Status, Step, StepOutcome
from epibind.commands.shared.outputs import conclusion_of
from epibind.formats.tables import write_table
from epibind.genome.source import Genome
from epibind.runtime.atomic import atomic_file
from epibind.runtime.errors import EpibindError
from epibind.runtime.memo import remembering
from epibind.runtime.parallel import cluster_map, is_on_cluster
from epibind.runtime.progress import labelled
from epibind.runtime.record import Record, recording, standing_for


class Runner:
    def __init__(self, plan: Plan, threads: int | None) -> None:
        self._plan, self._threads, self._signatures = plan, threads, Signatures()
        self._needs = {step: [*filter(step.needs, plan.steps)] for step in plan.steps}

    def foreseen(self) -> dict[Step, StepOutcome]:
        """Return what is settled already; any other step is planned."""
        outcomes: dict[Step, StepOutcome] = {}
        for step in self._plan.steps:
            waits = any(outcomes[need].status is Status.PLANNED for need in self._needs[step])
            settled = None if waits else self._settled(step, outcomes)
            outcomes[step] = settled or StepOutcome(Status.PLANNED)
        return outcomes

    def check(self) -> None:
        check_options(self._plan)
        if planned := [
            step for step, outcome in self.foreseen().items() if outcome.status is Status.PLANNED
        ]:
            with recording(Record("run", is_aside=True)):  # each step will remark on its own inputs
                check_inputs(self._plan, planned, self._plan.genome.opened)

    def run(self) -> dict[Step, StepOutcome]:
        """Here, one step at a time has all threads. A cluster gets all that are ready."""
        outcomes: dict[Step, StepOutcome] = {}
        with remembering(self._plan.folder) as memory:
            while waiting := [step for step in self._plan.steps if step not in outcomes]:
                ready = [step for step in waiting if set(self._needs[step]) <= outcomes.keys()]
                jobs = []
                for step in ready if is_on_cluster() else ready[:1]:
                    if settled := self._settled(step, outcomes):
                        outcomes[step] = settled
                    else:
                        jobs.append((step, key_of(step, self._signatures)))
                if jobs:
                    threads = self._threads or (1 if is_on_cluster() else None)
                    work = partial(
                        _perform, self._plan.folder, self._plan.genome.opened, memory, threads
                    )
                    outcomes |= zip(dict(jobs), cluster_map(work, jobs), strict=True)
        return {step: outcomes[step] for step in self._plan.steps}

    def _settled(self, step: Step, outcomes: dict[Step, StepOutcome]) -> StepOutcome | None:
        for need in self._needs[step]:
            if not outcomes[need].is_finished:
                why = "failed" if outcomes[need].status is Status.FAILED else "was skipped"
                return StepOutcome(
                    Status.SKIPPED, f"It needs {need.command.name} ({need.title}), which {why}."
                )
        for requirement in step.requirements:
            if shortfall := requirement.shortfall():
                return StepOutcome(Status.SKIPPED, shortfall)
        return earlier_outcome(step, key_of(step, self._signatures))


def _perform(
    study: Path, genome: Genome, memory: Path, threads: int | None, job: tuple[Step, str]
) -> StepOutcome:
    step, key = job
    try:
        write_record(step, None)
        if step.rows:
            _write_sheet(step, study)
        arguments = step.arguments | {"genome": genome, "threads": threads}
        with (
            labelled(f"{step.command.name} ({step.title})"),
            standing_for(genome, step.arguments["genome"]),
            remembering(memory, is_made=True),
        ):
            result = function_named(step.function)(**arguments)
        outcome = StepOutcome(
            Status.DONE, None, conclusion_of(result), sorted(result.record.remarks)
        )
        if step.arguments.get("report", True) and (figures := result.report().figures):
            name, figure = next(iter(figures.items()))
            drawn = step.folder / "plots" / f"{name}.svg"
            outcome = replace(
                outcome, figure=drawn.read_text("utf-8") if drawn.is_file() else figure.svg
            )
        write_record(step, key, outcome)
    except Exception as error:  # whatever it is, the other steps must go on
        if os.environ.get("EPIBIND_TRACEBACK"):
            raise
        is_ours = isinstance(error, EpibindError)
        return StepOutcome(
            Status.FAILED, str(error) if is_ours else format_exception_only(error)[-1].strip()
        )
    return outcome


def _write_sheet(step: Step, study: Path) -> None:
    def text(path: Path) -> str:
        """Other steps' files are named from here, so that the study can be moved as a whole."""
        whole = path.parent.resolve() / path.name
        is_inside = whole.is_relative_to(study.resolve())
        return os.path.relpath(whole, step.folder.resolve()) if is_inside else str(whole)

    rows = [
        {
            name: cell if isinstance(cell, str) else ";".join(map(text, cell))
            for name, cell in row.items()
            if cell
        }
        for row in step.rows
    ]
    with atomic_file(step.folder / SHEET_NAME) as scratch:
        write_table(pl.DataFrame(rows, infer_schema_length=None), scratch)
