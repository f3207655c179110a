"""How a single motif is shown and saved."""

from functools import partial

from epibind.commands.shared.outputs import Presentation
from epibind.formats.motifs.stored import write_stored
from epibind.motifs.motif import Motif
from epibind.plotting.conclusion import Conclusion

OUTPUT = Presentation(
    Motif,
    conclusion=lambda motif: Conclusion(
        motif.label,
        [f"{motif.consensus}: {motif.model.kind} over the letters {motif.alphabet.letters}."],
    ),
    report="motif_report:motif_report",
    files={
        "motifs.json": lambda result: partial(write_stored, [result]),
    },
)
