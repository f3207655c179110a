"""The errors that users are meant to read."""

from collections.abc import Collection
from os import PathLike


class EpibindError(Exception):
    """A problem that the user can fix. The message says how."""


class OptionError(EpibindError, ValueError):
    """An option is out of range, or does not go with another."""


class InputError(EpibindError, ValueError):
    """An input cannot be used."""

    def __init__(
        self, message: str, path: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        place = f"{path}, line {line}" if line else path
        super().__init__(f"{place}: {message}" if path else message)


class GenomeMismatch(InputError):
    """An input was made for another genome."""


class AlphabetMismatch(InputError):
    """Plain and methylated DNA were mixed."""


def require_choice(option: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise OptionError(f"{option} must be one of {', '.join(choices)}, not {value!r}.")


def require_range(option: str, value: float | None, low: float, high: float | None = None) -> None:
    """Check an option that may be left unset."""
    if value is not None and not (low <= value and (high is None or value <= high)):
        allowed = f"at least {low:,}" if high is None else f"between {low:,} and {high:,}"
        raise OptionError(f"{option} must be {allowed}, not {value}.")
