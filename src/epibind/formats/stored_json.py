"""Our models as JSON, each with the name and version of its format."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from epibind.formats.text import FilePath, read_lines
from epibind.runtime.errors import InputError


@dataclass(frozen=True)
class JsonFormat:
    name: str
    version: int
    remedy: str

    def write(self, content: dict[str, Any], path: Path) -> None:
        document = {"format": self.name, "format_version": self.version} | content
        path.write_text(json.dumps(document) + "\n", encoding="utf-8")

    def read[Stored](self, path: FilePath, build: Callable[[dict[str, Any]], Stored]) -> Stored:
        try:
            document = json.loads("\n".join(read_lines(path)))
        except json.JSONDecodeError as error:
            raise InputError(
                f"the JSON is truncated or damaged. {self.remedy}", path, error.lineno
            ) from None
        if not isinstance(document, dict) or document.get("format") != self.name:
            raise InputError(f"this JSON holds something else. {self.remedy}", path)
        try:
            if document["format_version"] <= self.version:
                return build(document)
        except (KeyError, TypeError, ValueError, IndexError) as error:
            raise InputError(f"the model is damaged ({error}). {self.remedy}", path) from None
        raise InputError("a newer epibind wrote this file. Upgrade epibind.", path)


MOTIFS = JsonFormat("epibind.motifs", 2, "Give a motifs.json as epibind wrote it.")
BINDING_MODEL = JsonFormat("epibind.binding", 2, "Give a model.json from `epibind predict train`.")
FOOTPRINT_MODEL = JsonFormat(
    "epibind.footprint", 2, "Give a model.json from `epibind footprint train`."
)
TRAINED_SCORE = JsonFormat(
    "epibind.methyl-score", 1, "Give a model.json from `epibind methyl-score benchmark`."
)
