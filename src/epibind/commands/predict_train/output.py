"""What `predict train` says and writes."""

from functools import partial

from epibind.analysis.prediction.training import FULL, Training
from epibind.commands.predict_train import text
from epibind.commands.shared.outputs import Presentation
from epibind.formats.stored_json import BINDING_MODEL
from epibind.plotting.conclusion import Conclusion

OUTPUT = Presentation(
    Training,
    conclusion=lambda result: Conclusion(
        f"A model with an average precision of {result.curves[FULL].average_precision:.2f}",
        text.training_lead(result),
        result.notes,
    ),
    report="report:training_report",
    files={
        "model.json": lambda result: partial(BINDING_MODEL.write, result.model.to_dict()),
        "performance.tsv": lambda result: result.performance,
        "transfer.tsv": lambda result: result.transfer,
    },
)
