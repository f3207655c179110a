"""summary.json: what was run, on what, and what it found."""

import json
import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from epibind.runtime.record import Record
from epibind.runtime.version import __version__

FORMAT_VERSION = 1
FILE_NAME = "summary.json"


def write_summary(folder: Path, record: Record, findings: dict[str, Any]) -> None:
    """Also lists the folder's other files, so that a later run knows which are ours."""
    files = sorted(
        file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()
    )
    run = {"command": record.command, "inputs": record.inputs, "parameters": record.parameters}
    summary = {"format_version": FORMAT_VERSION, "version": __version__} | run | findings
    text = json.dumps(
        _plain(summary | {"remarks": sorted(record.remarks), "files": files}),
        indent=2,
        ensure_ascii=False,
    )
    (folder / FILE_NAME).write_text(text + "\n", encoding="utf-8", errors="replace")


def earlier_run(folder: Path) -> tuple[str | None, set[Path]]:
    """Return the command that last wrote into `folder`, if any did, and its files."""
    try:
        summary = json.loads((folder / FILE_NAME).read_bytes())
        command, files = summary["command"], {folder / name for name in summary["files"]}
    except OSError, ValueError, KeyError, TypeError:
        return None, set()
    return command, {file for file in files if file.resolve().is_relative_to(folder.resolve())}


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value if value is None or isinstance(value, str | int) else f"<{type(value).__name__}>"
