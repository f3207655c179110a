"""A study's tracks, as a session that IGV opens."""

import os
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from epibind.commands.run.result import StudyRun

_TRACK_ENDINGS = (".bigwig", ".narrowPeak", ".ucsc.bed", "open_regions.bed")


def write_igv_session(study: StudyRun, path: Path) -> None:
    """Paths count from the session's folder, so the results can be moved as a whole."""
    genome = os.path.relpath(study.plan.genome.path.absolute(), study.plan.folder.resolve())
    session = Element("Session", genome=genome, version="8", relativePath="true")
    resources = SubElement(session, "Resources")
    for step in study.finished():
        for name in study.summary_of(step).get("files", []):
            if name.endswith(_TRACK_ENDINGS):
                label = f"{step.title}: {name.partition('.')[0]} ({step.command.name})"
                SubElement(
                    resources, "Resource", name=label, path=f"{study.folder_of(step)}/{name}"
                )
    indent(session)
    ElementTree(session).write(path, encoding="utf-8", xml_declaration=True)
