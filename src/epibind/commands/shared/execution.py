"""What happens around every command: its record, its workers, and its destination."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any

from epibind.commands.declaration import Command
from epibind.commands.shared.folders import OutputDirectory, writing_to
from epibind.commands.shared.outputs import STANDARD_OUTPUT, file_names_of, publish
from epibind.runtime.atomic import check_destination
from epibind.runtime.errors import OptionError
from epibind.runtime.options import Destination, Input
from epibind.runtime.parallel import meanwhile, spare_cores, workers
from epibind.runtime.precompile import compiling_ahead
from epibind.runtime.record import Record, current_record, origins, recording
from epibind.runtime.results import Result

_NOT_RECORDED = ("report", "plot_format", "threads", "scheduler")
"""They never change a result, so summaries stay alike without them."""


def execute(command: Command, arguments: dict[str, Any]) -> Any:
    """Run a command's function on checked arguments, and save its result if asked to."""
    if command.saves_itself:
        return command.body(**arguments)
    record = _record_of(command, arguments)
    _check_output_files(command, arguments, record)
    with ExitStack() as stack:
        stack.enter_context(recording(record))
        folder = None
        if command.writes_folder and arguments["output"] is not None:
            folder = stack.enter_context(OutputDirectory(Path(arguments["output"]), record))
            folder.claim(file_names_of(command.package))
        stack.enter_context(writing_to(folder))
        stack.enter_context(workers(arguments.get("threads"), scheduler=arguments.get("scheduler")))
        if not record.is_aside:
            stack.enter_context(compiling_ahead(command.name, spare_cores()))
        draws = folder is not None and arguments["report"]
        # Matplotlib takes a third of a second to load, which the work hides.
        with meanwhile(lambda: draws and import_module("epibind.plotting.figure")):
            result = command.body(**arguments)
        if isinstance(result, Result):
            result.keep_record(record)
            if folder and folder.is_wanted:
                publish(result, folder, arguments["report"], arguments["plot_format"])
    return result


def paths_in(given: object) -> Iterator[Path]:
    """Yield whatever may be a path in an argument."""
    if isinstance(given, str | os.PathLike):
        yield Path(given)
    elif isinstance(given, list | tuple | Mapping):
        for item in given.values() if isinstance(given, Mapping) else given:
            yield from paths_in(item)


def _record_of(command: Command, arguments: dict[str, Any]) -> Record:
    record = Record(command.name, is_aside=current_record.get() is not None)
    for option in command.options:
        if option.marker(Destination) or option.name in _NOT_RECORDED:
            continue
        value = arguments[option.name]
        if kind := option.marker(Input):
            value = _described(value)
            record.inputs[option.name] = value
            record.files_read.update(paths_in(value))
        # A library is both: data, and a choice that one run shares with the next.
        if not kind or option.parameter.default not in (None, (), option.parameter.empty):
            record.parameters[option.name] = value
    return record


def _described(given: object) -> object:
    """Paths as they are, and other data by their kind, so that a record holds none of them."""
    if given is None or isinstance(given, str | os.PathLike):
        return given
    if path := (origins.get() or {}).get(id(given)):
        return path
    if isinstance(given, Mapping | list | tuple) and len(given) <= 1000:
        if isinstance(given, Mapping):
            return {name: _described(item) for name, item in given.items()}
        return [*map(_described, given)] or None
    return f"<{type(given).__name__}>"


def _check_output_files(command: Command, arguments: dict[str, Any], record: Record) -> None:
    targets = [
        Path(arguments[option.name])
        for option in command.options
        if option.marker(Destination) in (Destination.TABLE, Destination.FILE)
        and arguments[option.name] not in (None, STANDARD_OUTPUT)
    ]
    if len({target.resolve() for target in targets}) < len(targets):
        raise OptionError("Give each output a name of its own.")
    for target in targets:
        check_destination(target, folder=False)
    record.note_outputs(set(targets))
