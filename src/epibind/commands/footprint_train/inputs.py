"""Loading and checking the inputs of `footprint train`."""

from collections.abc import Mapping, Sequence

from epibind.commands.shared.cuts import (
    TableInput,
)
from epibind.commands.shared.inputs import (
    as_paths,
    stem_of,
)
from epibind.formats.text import FilePath


def named_peaks(
    cobinders: Sequence[FilePath] | Mapping[str, TableInput],
) -> Mapping[str, TableInput]:
    if isinstance(cobinders, Mapping):
        return cobinders
    paths = as_paths(cobinders)
    stems = [*map(stem_of, paths)]
    return dict(
        zip(stems if len(set(stems)) == len(stems) else map(str, paths), paths, strict=True)
    )
