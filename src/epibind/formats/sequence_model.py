"""The model.json of `learn`."""

from pathlib import Path

from epibind.formats.stored_json import JsonFormat
from epibind.formats.text import FilePath, read_start
from epibind.motifs.sequence_model import SequenceModel

SEQUENCE_MODEL = JsonFormat("epibind.sequence-model", 1, "Give a model.json from `epibind learn`.")

_HEAD = 200
"""The format's name comes first in the file, within this many bytes even if it is indented."""


def is_sequence_model(path: FilePath) -> bool:
    return f'"{SEQUENCE_MODEL.name}"'.encode() in read_start(path, _HEAD)


def write_sequence_model(model: SequenceModel, path: Path) -> None:
    SEQUENCE_MODEL.write(model.to_dict(), path)


def read_sequence_model(path: FilePath) -> SequenceModel:
    return SEQUENCE_MODEL.read(path, SequenceModel.from_dict)
