"""What `predict train` says and writes."""

from functools import partial

from epibind.analysis.prediction.training import Training
from epibind.commands.predict_train import text
from epibind.commands.shared.outputs import Presentation
from epibind.formats.stored_json import BINDING_MODEL

OUTPUT = Presentation(
    Training,
    conclusion=text.conclusion,
    report="report:training_report",
    files={
        "model.json": lambda result: partial(BINDING_MODEL.write, result.model.to_dict()),
        "performance.tsv": lambda result: result.performance,
        "transfer.tsv": lambda result: result.transfer,
    },
)
