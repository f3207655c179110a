"""What `triage` says and writes."""

from epibind.analysis.variants.triage import Triage
from epibind.commands.shared.outputs import Presentation
from epibind.commands.triage.text import conclusion

OUTPUT = Presentation(
    Triage,
    conclusion=conclusion,
    report="report:triage_report",
    files={"triage.tsv": lambda result: result.hits},
)
