"""What `run` returns."""

import json
from dataclasses import dataclass
from typing import Any

import polars as pl

from epibind.commands.run.plan import Plan
from epibind.commands.run.steps import Status, Step, StepOutcome
from epibind.runtime.results import Result


@dataclass(frozen=True, eq=False, repr=False)
class StudyRun(Result, package="run"):
    plan: Plan
    outcomes: dict[Step, StepOutcome]

    @property
    def steps(self) -> pl.DataFrame:
        """A row for each step: name, on, output, status, reason, headline and command_line."""
        rows = [
            {
                "name": step.command.name,
                "on": step.title,
                "output": self.folder_of(step),
                "status": outcome.status.value,
                "reason": outcome.reason,
                "headline": outcome.conclusion and outcome.conclusion.headline,
                "command_line": step.command_line,
            }
            for step, outcome in self.outcomes.items()
        ]
        return pl.DataFrame(rows, dict.fromkeys(rows[0], pl.String))

    @property
    def failed(self) -> list[Step]:
        return [step for step, outcome in self.outcomes.items() if outcome.status is Status.FAILED]

    @property
    def is_planned(self) -> bool:
        """Whether this is a dry run with work left to do."""
        return any(outcome.status is Status.PLANNED for outcome in self.outcomes.values())

    def finished(self, *functions: str) -> list[Step]:
        """Return the finished steps of these functions, or of all."""
        steps = [step for step, outcome in self.outcomes.items() if outcome.is_finished]
        return [step for step in steps if step.function in functions or not functions]

    def folder_of(self, step: Step) -> str:
        return step.folder.relative_to(self.plan.folder).as_posix()

    def summary_of(self, step: Step) -> dict[str, Any]:
        path = step.folder / "summary.json"
        return json.loads(path.read_bytes()) if path.is_file() else {}

    def summary(self) -> dict[str, Any]:
        return {"steps": self.steps.to_dicts(), "further_data": self.plan.advice}

    def __repr__(self) -> str:
        return repr(self.steps.drop("command_line"))
