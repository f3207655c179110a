"""Our own motifs.json."""

import json
from collections.abc import Sequence
from pathlib import Path

from epibind.formats.text import FilePath, read_lines
from epibind.motifs.motif import Motif
from epibind.runtime.errors import InputError

FORMAT = "epibind.motifs"
FORMAT_VERSION = 1


def write_stored(motifs: Sequence[Motif], path: Path) -> None:
    stored = [motif.to_dict() for motif in motifs]
    document = {"format": FORMAT, "format_version": FORMAT_VERSION, "motifs": stored}
    path.write_text(json.dumps(document) + "\n", encoding="utf-8")


def read_stored(path: FilePath) -> list[Motif]:
    return parse_stored(read_lines(path), path)


def parse_stored(lines: list[str], path: FilePath) -> list[Motif]:
    remedy = "Give a motifs.json as epibind wrote it."
    try:
        document = json.loads("\n".join(lines))
    except json.JSONDecodeError as error:
        raise InputError(
            f"the JSON is truncated or damaged. {remedy}", path, error.lineno
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"this JSON holds no motif models. {remedy}", path)
    try:
        if document["format_version"] <= FORMAT_VERSION:
            return [Motif.from_dict(stored) for stored in document["motifs"]]
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise InputError(f"a motif is damaged ({error}). {remedy}", path) from None
    raise InputError("a newer epibind wrote these motifs. Upgrade epibind.", path)
