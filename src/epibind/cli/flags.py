"""From a command's declaration to its flags, and to what the terminal says of its result."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from epibind.cli.console import running
from epibind.commands import declaration_of
from epibind.commands.declaration import Option
from epibind.runtime.errors import EpibindError
from epibind.runtime.options import Destination, Group, Input
from epibind.runtime.results import Result
lazy from epibind.commands.shared.outputs import conclusion_of

_QUIET = inspect.Parameter(
    "quiet",
    inspect.Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[
        bool, Parameter(alias="-q", help="Print only errors.", show_default=False)
    ],
)


def with_flags(function: Callable[..., Any]) -> Callable[..., None]:
    """Return the function as cyclopts should see it."""
    command = declaration_of(function)
    positional = [option.name for option in command.options if option.is_positional]
    negated = {option.name for option in command.options if option.parameter.default is True}

    def run(*values: Any, quiet: bool = False, **keywords: Any) -> None:
        given = {option.name: _default(option) for option in command.options}
        given |= dict(zip(positional, values, strict=False)) | keywords
        arguments = {
            name: not value if name in negated else value
            for name, value in given.items()
            if value is not None
        }
        with running(arguments.get("threads"), quiet) as say:
            result = function(**arguments)
            if not isinstance(result, Result):
                return

            conclusion = conclusion_of(result)
            say(*conclusion.lines())
            if command.writes_folder and not arguments.get("dry_run"):
                say(_where_to_look(Path(given["output"]), arguments["report"]))
        if conclusion.failure:
            raise EpibindError(" ".join([conclusion.failure, *(conclusion.notes if quiet else ())]))

    parameters = sorted(map(_flag, command.options), key=lambda parameter: parameter.kind)
    vars(run)["__signature__"] = inspect.Signature([*parameters, _QUIET])
    run.__annotations__ = {each.name: each.annotation for each in [*parameters, _QUIET]}
    run.__doc__ = command.description
    return run


def _where_to_look(output: Path, report: bool) -> str:
    return f"Report: {output / 'report.html'}" if report else f"Results: {output}"


def _flag(option: Option) -> inspect.Parameter:
    given, group, default = option.marker(Input), option.marker(Group), _default(option)
    settings: dict[str, Any] = {"help": option.flag_help}
    if group and group.title:
        settings["group"] = group.title
    if option.parameter.default is True:
        settings["name"] = option.flag
    if default is False or default == "-":
        settings["show_default"] = False
    if option.name == "output":
        settings |= {"alias": "-o", "allow_leading_hyphen": default == "-"}
    if given and given.spaced and not option.is_positional:
        settings["consume_multiple"] = True
    kind = _typed_as(option)
    return inspect.Parameter(
        option.name,
        inspect.Parameter.POSITIONAL_ONLY
        if option.is_positional
        else inspect.Parameter.KEYWORD_ONLY,
        default=default,
        annotation=Annotated[kind | None if default is None else kind, Parameter(**settings)],
    )


def _default(option: Option) -> Any:
    """A shell has no result to hand back, so there the output is required, or standard output."""
    default = option.parameter.default
    if option.name == "output" and default is None:
        return "-" if Destination.TABLE in option.markers else inspect.Parameter.empty
    if default is True:
        return False
    return None if default == () else default


def _typed_as(option: Option) -> Any:
    if given := option.marker(Input):
        kind = str if given.is_text else Path
        return list[kind] if given.many else kind  # type: ignore[valid-type]
    if destination := option.marker(Destination):
        return str if destination is Destination.TABLE else Path
    return str if str in option.types else option.types[0]
