"""The steps of a plan as they are added, each with a folder of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from epibind.commands import declaration_of, function_named
from epibind.commands.run.steps import Requirement, Step
from epibind.commands.shared.inputs import load_genome
from epibind.commands.shared.outputs import file_stems
from epibind.genome.source import Genome
from epibind.study import UNNAMED_FACTOR

PEAKS_TO_DISCOVER, PEAKS_TO_LEARN = 10, 100


@dataclass(frozen=True, eq=False)
class GenomeFile:
    """Opened once, and only if something needs it: a run with nothing left to do may not."""

    path: Path

    @cached_property
    def opened(self) -> Genome:
        return load_genome(self.path)


class OwnFile(str):
    """The name of a file in a step's own folder."""

    __slots__ = ()


@dataclass(frozen=True)
class Binding:
    """One factor's peaks in one cell type."""

    factor: str
    condition: str
    label: str
    peaks: Path
    is_called: bool

    @property
    def title(self) -> str:
        return f"{self.factor} in {self.label}"

    def enough(self, least: int) -> list[Requirement]:
        """Finding few events is a result. Being given too few peaks is a fault, for the step to name."""
        is_counted = self.is_called or (least == PEAKS_TO_LEARN and self.peaks.suffix != ".gz")
        return [Requirement(self.peaks, least, "peaks")] if is_counted else []


@dataclass(eq=False)
class StepList:
    folder: Path
    options: dict[str, Any]
    """Passed to every step that has an option of that name."""
    steps: list[Step] = field(default_factory=list)

    def add(
        self,
        function: str,
        names: Sequence[str],
        title: str,
        arguments: dict[str, Any],
        **more: Any,
    ) -> Path:
        """Add a step and return its folder. `arguments` name the step's own files as `OwnFile`."""
        command = declaration_of(function_named(function))
        parent = self.folder / command.name.replace(" ", "-")
        taken = [step.folder.name for step in self.steps if step.folder.parent == parent]
        folder = parent / file_stems([*taken, "_".join(names)])[-1] if names else parent
        declared = {option.name for option in command.options}
        named = {} if more.get("factor") == UNNAMED_FACTOR else {"factor": more.get("factor")}
        named |= {"sample_name": more.get("condition")}
        shared = {name: value for name, value in (self.options | named).items() if name in declared}
        given = shared | {"output": folder} | arguments
        given = {
            name: folder / value if isinstance(value, OwnFile) else value
            for name, value in given.items()
            if value is not None and value != []
        }
        self.steps.append(Step(function, folder, title, given, **more))
        return folder

    def add_for(
        self,
        binding: Binding,
        function: str,
        arguments: dict[str, Any],
        requirements: list[Requirement],
    ) -> Path:
        return self.add(
            function,
            [binding.factor, binding.label],
            binding.title,
            arguments,
            factor=binding.factor,
            condition=binding.condition,
            requirements=requirements,
        )
