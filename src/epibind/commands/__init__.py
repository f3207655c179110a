"""A folder for each command. Its `command.py` declares a function of the folder's name."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from epibind.commands.declaration import Command


def command_names() -> list[str]:
    """Return the names of the commands' Python functions."""
    return sorted(path.parent.name for path in Path(__file__).parent.glob("*/command.py"))


def function_named(name: str) -> Callable[..., Any]:
    return getattr(import_module(f"{__name__}.{name}.command"), name)


def declaration_of(function: Callable[..., Any]) -> Command:
    return vars(function)["command"]
