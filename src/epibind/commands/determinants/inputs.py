"""Loading and checking the inputs of `determinants`."""

from epibind.commands.shared.inputs import (
    path_of,
    stem_of,
)


def name_of(given: object, otherwise: str) -> str:
    path = path_of(given)
    return stem_of(path) if path else otherwise
