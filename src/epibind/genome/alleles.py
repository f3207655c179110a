"""What a source of variants promises about its alleles."""

from enum import StrEnum


class AlleleOrder(StrEnum):
    """Whether `ref` is the genome's allele."""

    CERTAIN = "certain"
    """As VCF demands, so many exceptions mean another build."""
    STATED = "stated"
    """By a table's word, which studies often use loosely."""
    EITHER = "either"
