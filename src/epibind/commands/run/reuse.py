"""A finished step leaves step.json, by which a later run knows that it need not be done again."""

import json
import os
import zlib
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path

from epibind.commands.run.steps import Status, Step, StepOutcome
from epibind.plotting.conclusion import Conclusion
from epibind.runtime.atomic import atomic_file
from epibind.runtime.version import __version__

RECORD_NAME = "step.json"
_LARGEST_CHECKSUMMED = 1 << 26
"""A larger file is known by its size and time, since reading it would cost more than a rerun may."""


class Signatures:
    """Tells whether a file has changed. Each state of a file is read once."""

    def __init__(self) -> None:
        self._checksums: dict[tuple[Path, int, int], int] = {}

    def of(self, path: Path) -> tuple[int, int] | None:
        if not path.is_file():
            return None
        status = path.stat()
        if status.st_size > _LARGEST_CHECKSUMMED:
            return status.st_size, status.st_mtime_ns
        if (state := (path, status.st_size, status.st_mtime_ns)) not in self._checksums:
            self._checksums[state] = zlib.crc32(path.read_bytes())
        return status.st_size, self._checksums[state]


def key_of(step: Step, signatures: Signatures) -> str:
    """Digest the version, the options and the inputs. Paths count from the step's folder."""
    contents = [signatures.of(path) for path in step.input_paths()]
    described = [__version__, step.function, step.arguments, step.rows, contents]
    text = json.dumps(described, default=lambda path: os.path.relpath(path, step.folder))
    return sha256(text.encode(errors="replace")).hexdigest()


def earlier_outcome(step: Step, key: str) -> StepOutcome | None:
    try:
        record = json.loads((step.folder / RECORD_NAME).read_bytes())
        if record["key"] != key or record["files"] != _sizes(step.folder, record["files"]):
            return None
        conclusion = record["conclusion"] and Conclusion(**record["conclusion"])
        return StepOutcome(Status.REUSED, None, conclusion, record["remarks"], record["figure"])
    except OSError, ValueError, KeyError, TypeError:
        return None


def write_record(step: Step, key: str | None, outcome: StepOutcome | None = None) -> None:
    """Without a key, the record only marks the folder as this step's while it runs."""
    record: dict[str, object] = {"command_line": step.command_line, "key": key}
    if outcome:
        summary = step.folder / "summary.json"
        names = json.loads(summary.read_bytes())["files"] if summary.is_file() else []
        names.append(summary.name if names else step.arguments["output"].name)
        record |= asdict(outcome) | {"files": _sizes(step.folder, names)}
    with atomic_file(step.folder / RECORD_NAME) as scratch:
        scratch.write_text(json.dumps(record, indent=2))


def _sizes(folder: Path, names: list[str]) -> dict[str, int]:
    return {name: (folder / name).stat().st_size for name in names}
