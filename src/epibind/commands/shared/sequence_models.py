"""Load a sequence model, or the motifs that a command takes in its place."""

from typing import cast

from epibind.commands.shared.inputs import (
    MotifsInput,
    choose_motifs,
    path_of,
    require_same_alphabet,
)
from epibind.formats.motifs import JASPAR_PREFIX
from epibind.formats.sequence_model import is_sequence_model, read_sequence_model
from epibind.formats.text import FilePath
from epibind.genome.alphabet import METHYL, Alphabet
from epibind.motifs.motif import Motif
from epibind.motifs.sequence_model import SequenceModel
from epibind.runtime.errors import AlphabetMismatch, InputError, OptionError

ModelInput = FilePath | SequenceModel


def load_model(model: ModelInput) -> SequenceModel:
    """Read the sequence model that `learn` wrote."""
    if isinstance(found := _model_or_none(model), SequenceModel):
        return found
    raise InputError(
        "this is no sequence model. Give a model.json from `epibind learn`.", path_of(model)
    )


def model_or_motifs(
    given: ModelInput | MotifsInput, key: str | None
) -> SequenceModel | list[Motif]:
    """Load a sequence model, or else the motifs that are called `key`."""
    if (model := _model_or_none(given)) is None:
        return choose_motifs(cast(MotifsInput, given), key)
    if key is not None:
        raise OptionError("--motif chooses among motifs, but a sequence model is given.")
    return model


def require_alphabet_of(model: SequenceModel | Motif, alphabet: Alphabet) -> None:
    if isinstance(model, Motif):
        require_same_alphabet(model, alphabet)
    if model.alphabet == alphabet:
        return
    if model.alphabet == METHYL:
        raise AlphabetMismatch(
            f"The model {model.name} was learned with methylation, but the sequences are plain. "
            "Give --methylation, or pass --alphabet methyl to read them as they are."
        )
    raise AlphabetMismatch(
        f"The model {model.name} was learned without methylation, but the sequences are "
        "methylated. Leave out --methylation and --alphabet methyl, or learn a model with them."
    )


def _model_or_none(given: ModelInput | MotifsInput) -> SequenceModel | None:
    if isinstance(given, SequenceModel):
        return given
    path = path_of(given)
    if path is None or path.lower().startswith(JASPAR_PREFIX) or not is_sequence_model(path):
        return None
    return read_sequence_model(path)
