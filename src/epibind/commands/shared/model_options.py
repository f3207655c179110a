"""The options of the commands that take a sequence model."""

from typing import Annotated

from epibind.runtime.options import Help, Input
lazy from epibind.commands.shared.inputs import MotifsInput
lazy from epibind.commands.shared.sequence_models import ModelInput

Model = Annotated["ModelInput", Input(), Help("A model.json from learn.")]
MotifsOrModel = Annotated[
    "MotifsInput | ModelInput",
    Input(is_text=True),
    Help("A model.json from learn, motifs.json, another motif file, or jaspar:NAME_OR_ID."),
]
Sample = Annotated[
    str | None,
    Help("Score only the alleles of this sample of the VCF, and its phased neighbours together."),
]
