"""What `predict apply` says and writes."""

from collections.abc import Iterator
from functools import partial

from epibind.analysis.prediction.applying import Prediction
from epibind.commands.predict_apply import text
from epibind.commands.shared.outputs import Presentation
from epibind.formats.bigwig import Steps, write_bigwig
from epibind.formats.intervals import write_narrowpeak


def _steps(prediction: Prediction) -> Iterator[Steps]:
    for batch in prediction.batches():
        starts, ends, values = (batch[name].to_numpy() for name in ("start", "end", "probability"))
        last = 0
        for count, chrom in batch["chrom"].rle().struct.unnest().rows():
            rows = slice(last, last := last + count)
            yield chrom, starts[rows], ends[rows], values[rows]


OUTPUT = Presentation(
    Prediction,
    conclusion=text.conclusion,
    report="report:prediction_report",
    files={
        "binding.bigwig": lambda result: partial(
            write_bigwig, _steps(result), result.evidence.genome.lengths
        ),
        "peaks.narrowPeak": lambda result: partial(write_narrowpeak, result.peaks),
    },
)
