"""`run`: everything that a sheet's data allow, and one report on it."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Annotated

from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    File,
    Manifest,
    PlotFormat,
    Scheduler,
    Seed,
    Sheet,
    Threads,
    WithReport,
)
from epibind.runtime.options import Destination, Input
lazy from epibind.commands.run.plan import Planner
lazy from epibind.commands.run.result import StudyRun
lazy from epibind.commands.run.runner import Runner
lazy from epibind.commands.run.text import plan_lines
lazy from epibind.commands.shared.folders import output_directory
lazy from epibind.runtime.progress import remark, tell
lazy from epibind.runtime.record import Record, is_about_layout, recording
lazy from epibind.study import Study


@command("run", Question.START)
def run(
    sheet: Sheet,
    *,
    genome: File,
    output: Annotated[str | PathLike[str], Destination.FOLDER],
    gtf: File | None = None,
    blacklist: File | None = None,
    manifest: Manifest | None = None,
    library: Annotated[str | PathLike[str], Input(is_text=True)] | None = None,
    evaluate: bool = False,
    dry_run: bool = False,
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    seed: Seed = 0,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> "StudyRun":
    """Do all that a study's data allow, from reads or peaks to one report.

    Each step is one of the other commands, in a folder of its own. Finished steps are reused. A
    step that fails stops only those that need it: see the result's `failed`, or the exit status.

    Args:
        sheet: The study: a row for each sample, with its reads, peaks or methylation.
        genome: The genome: 2bit, or FASTA (plain or gzipped, indexed or not).
        output: The folder for the report, and for each step's folder.
        gtf: The genes' annotation, to give each peak its nearest gene.
        blacklist: Ignore the reads in these intervals.
        library: The known motifs, such as jaspar:plants; by default, each step's own.
        evaluate: Compare models with and without methylation even for a single factor or cell
            type. This takes about a minute for each.
        dry_run: Check the inputs and say what would be done, but write nothing.

    Writes:
        COMMAND/SUBJECT/: A step's own files; step.json, with its command line and the key by which
            it is reused; and sheet.csv, where it needs a part of the study's sheet.
        summary.json: `steps`, each with `name` (the command), `on`, `output` (its folder), `status`
            (done, reused, skipped or failed), `reason`, `headline` and `command_line`; and
            `further_data`.
        methods.txt: A methods paragraph, with versions, parameters and citations.
        igv_session.xml: The tracks, as a session for IGV.
    """

    study, folder = replace(Study.read(sheet), reads_are_chip=True), Path(output)
    shared = {"genome": genome, "gtf": gtf, "blacklist": blacklist, "manifest": manifest}
    shared = {name: Path(path) for name, path in shared.items() if path is not None}
    choices = {"library": library, "seed": seed, "report": report, "plot_format": plot_format}
    with recording(Record("run", is_aside=True)):  # no one question uses all rows
        plan = Planner(study, folder, shared | choices, evaluate).plan()
    study.name_unused(plan.used_rows())
    runner = Runner(plan, threads)
    runner.check()
    if not dry_run:
        tell(*plan_lines(plan.steps, runner.foreseen(), plan.advice))
        outcomes = runner.run()
        remarks = (note for outcome in outcomes.values() for note in outcome.remarks)
        remark(*(note for note in remarks if not is_about_layout(note)))
        return StudyRun(plan, outcomes)
    if directory := output_directory():
        directory.is_wanted = False
    return StudyRun(plan, runner.foreseen())
