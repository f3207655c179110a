"""What `run` says and writes."""

from functools import partial

from epibind.commands.run import text
from epibind.commands.run.methods import write_methods
from epibind.commands.run.result import StudyRun
from epibind.commands.run.tracks import write_igv_session
from epibind.commands.shared.outputs import Presentation

OUTPUT = Presentation(
    StudyRun,
    conclusion=text.conclusion,
    report="report:study_report",
    files={
        "methods.txt": lambda study: partial(write_methods, study),
        "igv_session.xml": lambda study: partial(write_igv_session, study),
    },
)
