"""What `contrast` says and writes."""

from collections.abc import Callable
from functools import partial

from epibind.analysis.contrast.result import Contrast
from epibind.commands.contrast import text
from epibind.commands.discover.output import MOTIF_FILES
from epibind.commands.shared.outputs import Content, Presentation
from epibind.plotting.conclusion import Conclusion

_FILES: dict[str, Callable[[Contrast], Content]] = {
    **MOTIF_FILES,
    "contrast.tsv": lambda found: found.table,
    "known_motifs.tsv": lambda found: found.known,
}


def _of_reverse(content: Callable[[Contrast], Content], found: Contrast) -> Content:
    return None if found.reverse is None else content(found.reverse)


OUTPUT = Presentation(
    Contrast,
    conclusion=lambda found: Conclusion(
        text.headline(found),
        text.lead(found),
        text.warnings(found),
    ),
    report="report:contrast_report",
    files={
        **_FILES,
        **{f"reverse_{name}": partial(_of_reverse, content) for name, content in _FILES.items()},
        "bins.tsv": lambda found: None if found.bins is None else found.bins.table,
    },
    summary=lambda found: found.summary() | {"warnings": text.warnings(found)},
)
