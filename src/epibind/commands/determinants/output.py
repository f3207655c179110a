"""What `determinants` says and writes."""

from epibind.analysis.prediction.determinants import Determinants
from epibind.commands.determinants import text
from epibind.commands.shared.outputs import Presentation

OUTPUT = Presentation(
    Determinants,
    conclusion=text.conclusion,
    report="report:determinants_report",
    files={
        "performance.tsv": lambda result: result.performance,
        "features.tsv": lambda result: result.features,
        "sites.tsv": lambda result: result.sites,
    },
)
