"""Loading and checking the inputs of `methyl-score`."""

from epibind.genome.annotation import Annotation
from epibind.genome.methylome import Methylome
from epibind.runtime.errors import OptionError, require_choice


def only_annotated(methylome: Methylome, annotations: list[Annotation], label: str) -> Methylome:
    by_label = {label: annotation for annotation in annotations for label in annotation.labels}
    if not by_label:
        raise OptionError(
            "--annotation needs a --manifest with annotations, --islands or --gene-regions."
        )
    label = label.lower().replace("'", "").replace(" ", "_").replace("opensea", "open_sea")
    require_choice("annotation", label, by_label)
    return by_label[label].only(methylome, label)
