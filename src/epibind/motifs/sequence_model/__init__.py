"""A model of the whole sequence: gapped words, motifs, composition and methylation."""

from epibind.motifs.sequence_model.model import SequenceModel

__all__ = ["SequenceModel"]
