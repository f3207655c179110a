"""A command is declared once, as a function.

Its flags, range checks, run record, `help()` and reference page all derive from that function's
signature and docstring. Declarations import nothing heavy, so that `--help` starts at once.
"""

import inspect
import os
import re
import textwrap
from collections.abc import Callable, Iterator, KeysView, ValuesView
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, wraps
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, cast, get_args, get_origin

from epibind.runtime.errors import OptionError, require_choice, require_range
from epibind.runtime.forks import require_threads_alive
from epibind.runtime.options import Destination, Group, Help, Input, Range
lazy from epibind.commands.shared.execution import execute


class Question(Enum):
    """What a user wants to know. `--help` and the manual group the commands by it."""

    START = "Where do I start?"
    WHERE = "Where does the factor bind in my cells?"
    MOTIF = "What sequence does it recognise?"
    METHYLATION = "Does methylation matter?"
    DIFFERENCES = "What differs between conditions, cell types or sets?"
    VARIANTS = "What does a variant do?"
    PREDICTION = "Where does it bind in cells without ChIP data?"


@dataclass(frozen=True)
class Option:
    parameter: inspect.Parameter
    types: tuple[Any, ...]
    """The members of its union, without None."""
    markers: tuple[object, ...]
    help: str

    @property
    def name(self) -> str:
        return self.parameter.name

    @property
    def flag(self) -> str:
        """A switch that is on by default has only its negative."""
        return f"--{'no-' if self.parameter.default is True else ''}{self.name.replace('_', '-')}"

    @property
    def flag_help(self) -> str:
        is_negative = self.parameter.default is True
        return f"Do not {self.help[0].lower()}{self.help[1:]}" if is_negative else self.help

    @property
    def is_positional(self) -> bool:
        return self.parameter.kind is not self.parameter.KEYWORD_ONLY and self.name != "output"

    @property
    def choices(self) -> tuple[str, ...]:
        literals = [kind for kind in self.types if get_origin(kind) is Literal]
        return get_args(literals[0]) if literals else ()

    def marker[Marker](self, kind: type[Marker]) -> Marker | None:
        return next((marker for marker in self.markers if isinstance(marker, kind)), None)

    def checked(self, value: Any) -> Any:
        """Refuse a value that is not allowed. Lazy collections of paths become lists."""
        label = self.name.replace("_", "-")
        if value is None:
            if self.parameter.default is not None:
                raise OptionError(f"{label} needs a value, not None.")
            return None
        if self.choices:
            require_choice(label, value, self.choices)
        for kind, numbers, words in ((int, Integral, "a whole number"), (float, Real, "a number")):
            if self.types == (kind,) and not isinstance(value, numbers):
                raise OptionError(f"{label} must be {words}, not {value!r}.")
        if limits := self.marker(Range):
            require_range(label, value, limits.low, limits.high)
        if isinstance(value, set | frozenset):
            return sorted(value, key=str)
        return list(value) if isinstance(value, Iterator | KeysView | ValuesView) else value


@dataclass(frozen=True, eq=False)
class Command:
    name: str
    question: Question
    body: Callable[..., Any]
    saves_itself: bool
    """Whether the function fills its output folder itself, by calling other commands."""

    @cached_property
    def options(self) -> list[Option]:
        return list(_options_of(self.body))

    @property
    def description(self) -> str:
        """The docstring without its sections."""
        return re.split(r"(?m)^(?:Args|Writes):$", inspect.getdoc(self.body) or "")[0].strip()

    @property
    def writes(self) -> dict[str, str]:
        """What each file holds, from the docstring's `Writes`."""
        return _section(self.body, "Writes")

    @property
    def package(self) -> str:
        return self.body.__module__.split(".")[-2]

    @property
    def writes_folder(self) -> bool:
        return any(Destination.FOLDER in option.markers for option in self.options)

    def command_line(self, arguments: dict[str, Any]) -> list[str]:
        """The words that repeat a call with these arguments, which must be paths and values."""
        positional, flags = list[str](), list[str]()
        for option in self.options:
            value = arguments.get(option.name)
            if value is None or value == option.parameter.default:
                continue
            values = [*map(_as_word, value if isinstance(value, list | tuple) else [value])]
            if option.is_positional:
                positional += values
            elif isinstance(value, bool):
                flags.append(option.flag)
            else:
                flags += [word for each in values for word in _flagged(option.flag, each)]
        return ["epibind", *self.name.split(), *positional, *flags]


def command[Function: Callable[..., Any]](
    name: str, question: Question, *, saves_itself: bool = False
) -> Callable[[Function], Function]:
    """Declare a function as the command `name`.

    The function gets checked arguments and runs among its `threads`. Where its `output` is a
    folder, it only returns a `Result`, which is then saved there.
    """

    def declare(body: Function) -> Function:
        declared = Command(name, question, body, saves_itself)
        signature = inspect.signature(body).replace(
            parameters=[option.parameter for option in declared.options]
        )

        @wraps(body)
        def call(*args: Any, **keywords: Any) -> Any:
            require_threads_alive()
            try:
                given = signature.bind(*args, **keywords)
            except TypeError as error:
                raise TypeError(f"{body.__name__}() {error}") from None
            given.apply_defaults()
            arguments = {
                option.name: option.checked(given.arguments[option.name])
                for option in declared.options
            }

            return execute(declared, arguments)

        call.__doc__ = (
            declared.description
            + _written("Args", {option.name: option.help for option in declared.options})
            + _written("Writes", declared.writes)
        )
        call.__dict__.update(__signature__=signature, command=declared)
        return cast(Function, call)

    return declare


def _options_of(source: Callable[..., Any], *inherited: object) -> Iterator[Option]:
    described = _section(source, "Args")
    for parameter in inspect.signature(source).parameters.values():
        types, markers = _unwrapped(parameter.annotation)
        if groups := [marker for marker in markers if isinstance(marker, Group)]:
            yield from _options_of(groups[0].fields_of, groups[0])
            continue
        shared = [marker.text for marker in markers if isinstance(marker, Help)]
        text = described.get(parameter.name) or next(iter(shared), "")
        shown = _shown_type(types, markers, parameter.default)
        kind = parameter.KEYWORD_ONLY if inherited else parameter.kind
        yield Option(
            parameter.replace(kind=kind, annotation=shown), types, (*markers, *inherited), text
        )


def _unwrapped(annotation: Any) -> tuple[tuple[Any, ...], tuple[object, ...]]:
    """The types that an annotation allows, and its markers from the outermost in."""
    if get_origin(annotation) is Annotated:
        inner, *outer = get_args(annotation)
        types, markers = _unwrapped(inner)
        return types, (*reversed(outer), *markers)
    if get_origin(annotation) in (Union, UnionType):
        parts = [_unwrapped(member) for member in get_args(annotation) if member is not NoneType]
        return sum((types for types, _ in parts), ()), sum((markers for _, markers in parts), ())
    return (annotation,), ()


def _shown_type(types: tuple[Any, ...], markers: tuple[object, ...], default: object) -> Any:
    """What `help()` prints: the plain types, without their markers."""
    if any(isinstance(marker, Input | Destination) for marker in markers):
        return inspect.Parameter.empty
    return Union[(*types, None) if default is None else types]  # noqa: UP007


def _section(source: Callable[..., Any], title: str) -> dict[str, str]:
    """Read a docstring's indented entries below a title, each a name, a colon and its text."""
    body = re.search(rf"(?m)^{title}:\n((?: .*\n?)*)", inspect.getdoc(source) or "")
    entries = re.findall(r"(?m)^    (\S[^:]*): (.+(?:\n {8}.+)*)", body[1] if body else "")
    return {name: " ".join(text.split()) for name, text in entries}


def _written(title: str, entries: dict[str, str]) -> str:
    lines = [
        textwrap.fill(f"{name}: {text}", 92, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for name, text in entries.items()
    ]
    return "\n".join([f"\n\n{title}:", *lines]) if lines else ""


def _as_word(value: object) -> str:
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def _flagged(flag: str, word: str) -> list[str]:
    return [f"{flag}={word}"] if word.startswith("-") else [flag, word]
