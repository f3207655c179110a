"""What `learn` says and writes."""

from functools import partial

from epibind.analysis.learning.result import Learning
from epibind.commands.learn.text import conclusion
from epibind.commands.shared.outputs import Presentation
from epibind.formats.motifs.stored import write_stored
from epibind.formats.sequence_model import write_sequence_model

OUTPUT = Presentation(
    Learning,
    conclusion=conclusion,
    report="report:learning_report",
    files={
        "model.json": lambda result: partial(write_sequence_model, result.model),
        "motifs.json": lambda result: (
            partial(write_stored, result.motifs) if result.motifs else None
        ),
    },
)
