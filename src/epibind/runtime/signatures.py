"""Kernels' argument types as JSON. Run as a program, it compiles the rows that it is given."""

import json
import sys
from pkgutil import resolve_name
from typing import Any

from numba import types


def described(kind: types.Type) -> Any:
    if isinstance(kind, types.Array):
        access = "" if kind.mutable else " read-only"
        return f"{kind.dtype} {kind.ndim} {kind.layout}{access}"
    if isinstance(kind, types.BaseNamedTuple):
        made_by = kind.instance_class
        return {f"{made_by.__module__}:{made_by.__name__}": [*map(described, kind)]}
    if isinstance(kind, types.BaseTuple):
        return [*map(described, kind)]
    return "npy_rng" if kind == types.npy_rng else str(kind)


def type_of(description: Any) -> types.Type:
    match description:
        case dict():
            [(name, members)] = description.items()
            return types.BaseTuple.from_types([*map(type_of, members)], resolve_name(name))
        case list():
            return types.BaseTuple.from_types([*map(type_of, description)])
    name, *shape = description.split()
    scalar = getattr(types, name)
    return types.Array(scalar, int(shape[0]), shape[1], len(shape) > 2) if shape else scalar


if __name__ == "__main__":
    for row in sys.argv[1:]:
        kernel, arguments, _ = json.loads(row)
        resolve_name(kernel).compile(tuple(map(type_of, arguments)))
        print(kernel, flush=True)
