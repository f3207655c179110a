"""Other names for a sheet's columns, and the sheets of nf-core, DiffBind and minfi."""

import re

Fields = dict[str, str]

_ALIASES = {
    "cell_type": "condition",
    "celltype": "condition",
    "cell_line": "condition",
    "tf": "factor",
    "antibody": "factor",
    "target": "factor",
    "rep": "replicate",
    "methylome": "methylation",
    "wgbs": "methylation",
    "atac": "accessibility",
    "dnase": "accessibility",
    "peak": "peaks",
    "peak_file": "peaks",
    "sampleid": "sample",
    "sample_name": "sample",
    "sample_id": "sample",
    "sample_group": "group",
    "spikein": "spike_in",
    "spike-in": "spike_in",
    "bam": "reads",
    "bamreads": "reads",
    "fastq_1": "reads",
    "bamcontrol": "control",
    "controls": "control",
    "control_bam": "control",
    "input": "control",
    "input_bam": "control",
    "igg": "control",
}
"""Where a sheet has several for one column, the first counts."""
DIALECT_COLUMNS = {"group", "name", "control_replicate", "controlid", "peakcaller"}


def column_name(typed: str) -> str:
    """In lower case, with words joined as DiffBind joins them or else by underscores."""
    words = typed.lower().split()
    is_diffbinds = "".join(words) in ("sampleid", "bamreads", "bamcontrol")
    return "".join(words) if is_diffbinds else "_".join(words)


def our_name(column: str) -> str:
    return _ALIASES.get(column, column)


def columns_of(header: list[str]) -> set[str]:
    """Its own, and those of ours that it stands for."""
    implied = _is_nf_core(header) or (_is_diffbind(header) and {"tissue", "treatment"} & {*header})
    return {*header, *map(our_name, header), *(["condition"] if implied else [])}


def in_our_terms(header: list[str], rows: list[Fields]) -> list[Fields]:
    """Each row with our columns added to its own."""
    sources = {our: name for name, our in reversed(_ALIASES.items()) if name in header}
    sources = {our: name for our, name in sources.items() if our not in header}
    rows = [row | {our: row[name] for our, name in sources.items() if name in row} for row in rows]
    if _is_diffbind(header):
        return _from_diffbind(rows)
    if _is_nf_core(header):
        return _from_nf_core(rows)
    return rows


def dialect_of(header: list[str]) -> str:
    if _is_diffbind(header):
        return "a DiffBind sheet"
    if _is_nf_core(header):
        return "an nf-core sheet"
    return "a minfi sheet" if {"sentrix_id", "basename"} & set(header) else "a sheet"


def array_names(row: Fields) -> list[str]:
    """Return what a matrix may call a sample. minfi names it by its slide and place there."""
    slide, place = (
        row.get(a) or row.get(b)
        for a, b in (("sentrix_id", "slide"), ("sentrix_position", "array"))
    )
    names = [row["sample"], re.split(r"[/\\]", row.get("basename", ""))[-1]]
    if slide and place:
        names.append(f"{slide}_{place}")
    return [prefix + name for prefix in ("", "X") for name in names if name]  # R's valid names


def _is_diffbind(header: list[str]) -> bool:
    ours = {"sample", "reads"} & set(header)
    return "sampleid" in header and bool({"bamreads", "peaks"} & set(header)) and not ours


def _from_diffbind(rows: list[Fields]) -> list[Fields]:
    """Each sample is a replicate: its number counts within a tissue, so it must not pool rows."""
    columns = "condition", "treatment", "tissue"
    given = [name for name in columns if any(name in row for row in rows)]
    varying = [name for name in given if len({row.get(name) for row in rows}) > 1]
    chosen = next(iter(varying + given), "")
    for row in rows:
        if "sample" in row:
            row["replicate"] = row["sample"]
        if chosen in row:
            row["condition"] = row[chosen]
    return rows


def _is_nf_core(header: list[str]) -> bool:
    return "control_replicate" in header or ("fastq_1" in header and "reads" not in header)


def _from_nf_core(rows: list[Fields]) -> list[Fields]:
    """A sample is a group of replicates. Lanes of one replicate share their name, and so pool."""
    groups = [row.get("sample") or row.get("group", "sample") for row in rows]
    members: dict[str, list[str]] = {}
    for row, group in zip(rows, groups, strict=True):
        row.setdefault("condition", re.sub(r"_REP\d+$", "", group))
        row["sample"] = _replicate_name(group, row.get("replicate"))
        members.setdefault(group, []).append(row["sample"])
    has_antibodies = any("antibody" in row for row in rows)
    controls = {row.get("control") for row in rows}
    for row, group in zip(rows, groups, strict=True):
        if group in controls or (has_antibodies and "antibody" not in row):
            row.setdefault("assay", "input")
        if (control := row.get("control", "")) in members:
            matching = _replicate_name(
                control, row.get("control_replicate") or row.get("replicate")
            )
            row["control"] = (
                matching if matching in members[control] else ";".join(members[control])
            )
    return rows


def _replicate_name(group: str, number: str | None) -> str:
    """A column with gaps may have been saved as 1.0, 2.0."""
    return f"{group}_REP{number.removesuffix('.0')}" if number else group
