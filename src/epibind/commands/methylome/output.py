"""What `methylome` says and writes."""

from functools import partial

from epibind.commands.methylome import text
from epibind.commands.shared.outputs import Presentation
from epibind.formats.methylome import write_methylome
from epibind.genome.methylome import Methylome

OUTPUT = Presentation(
    Methylome,
    conclusion=text.conclusion,
    report="report:methylome_report",
    files={
        "methylome.parquet": lambda result: partial(write_methylome, result),
    },
)
