"""What `explain` says and writes."""

from epibind.analysis.methylation.differential import Explanation
from epibind.commands.explain import text
from epibind.commands.shared.outputs import Presentation
from epibind.plotting.conclusion import Conclusion

OUTPUT = Presentation(
    Explanation,
    conclusion=lambda result: Conclusion(text.headline(result), text.lead(result)),
    report="report:explanation_report",
    files={
        "peaks.tsv": lambda result: result.peaks,
        "tests.tsv": lambda result: result.tests,
    },
)
