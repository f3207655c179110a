"""What an annotation can say about an option. This module and its users load nothing heavy."""

from dataclasses import dataclass
from enum import Enum, auto


@dataclass(frozen=True)
class Help:
    """The description of an option that commands share. A docstring's `Args` overrides it."""

    text: str


@dataclass(frozen=True)
class Range:
    """The least and the greatest value allowed."""

    low: float
    high: float | None = None


@dataclass(frozen=True)
class Input:
    """The option names data: on the command line a file, in Python also an object."""

    many: bool = False
    """Whether several files may be given, by repeating the flag."""
    spaced: bool = False
    """Whether several files may also follow one flag."""
    is_text: bool = False
    """Whether it may be something else than a path, such as jaspar:CTCF."""


class Destination(Enum):
    """The option names where results go."""

    FOLDER = auto()
    TABLE = auto()
    FILE = auto()


@dataclass(frozen=True)
class Group:
    """On `**keywords`: each field of this dataclass is an option, declared there."""

    fields_of: type
    title: str | None = None
