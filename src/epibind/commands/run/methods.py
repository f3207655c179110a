"""A methods paragraph, from the steps that were done and the parameters that they recorded."""

import re
from collections import defaultdict
from importlib.metadata import version
from pathlib import Path

from epibind.commands.run.result import StudyRun
from epibind.runtime.version import __version__

_SENTENCES = {
    "methylome": "Methylation calls were pooled over strands and replicates, and checked against "
    "the genome's CpGs.",
    "call_peaks": "Binding events were called jointly across conditions by a mixture model of read "
    "distributions, after MultiGPS (Mahony et al. 2014), at a false discovery rate of {q_value}; "
    "any differences between conditions were tested by negative-binomial models at a false "
    "discovery rate of {fdr}.",
    "discover": "Motifs were learned discriminatively as {model} models, after MeDeMo (Grau et al. "
    "2023), kept at a held-out p-value of {p_value}, and named by JASPAR 2024 (Rauluseviciute et "
    "al. 2024) unless another library was given. Where a methylome was at hand, binding of the "
    "motif's matches was regressed on the level of each CpG, allowing for the surroundings.",
    "learn": "A model of the whole sequence was learned from gapped words, and judged on held-out "
    "peaks.",
    "contrast": "Motifs of the differences between conditions were sought after DME (Smith et al. "
    "2005).",
    "explain": "Changes in the methylation-aware motif's score between cell types were related to "
    "changes in binding (Grau et al. 2023).",
    "evaluate": "Models with and without methylation and dependencies were compared by {folds}-fold "
    "cross-validation (Grau et al. 2023).",
    "footprint_correct": "Nuclease cuts were corrected for the enzyme's sequence bias.",
    "footprint_train": "Footprints were modelled against that bias (Yardimci et al. 2014), and "
    "judged on held-out sites.",
    "footprint_diff": "Footprints of known motifs, matched at a p-value of {p_value}, were compared "
    "between conditions at a false discovery rate of {fdr}.",
    "activity": "Each motif's hypomethylation was measured across the cohort, within {window} bp "
    "of its matches.",
    "predict_apply": "Binding in cell types without ChIP data was predicted, after Catchitt (Grau "
    "et al. 2023), and peaks were called at a held-out precision of {precision}.",
}
_REFERENCES = {
    "Grau": "Grau J, Schmidt F, Schulz MH (2023). Widespread effects of DNA methylation and "
    "intra-motif dependencies revealed by novel transcription factor binding models. Nucleic Acids "
    "Res 51:e95.",
    "Mahony": "Mahony S et al. (2014). An integrated model of multiple-condition ChIP-seq data "
    "reveals predeterminants of Cdx2 binding. PLoS Comput Biol 10:e1003501.",
    "Rauluseviciute": "Rauluseviciute I et al. (2024). JASPAR 2024: 20th anniversary of the "
    "open-access database of transcription factor binding profiles. Nucleic Acids Res 52:D174.",
    "Smith": "Smith AD, Sumazin P, Zhang MQ (2005). Identifying tissue-selective transcription "
    "factor binding sites in vertebrate promoters. PNAS 102:1560.",
    "Yardimci": "Yardimci GG, Frank CL, Crawford GE, Ohler U (2014). Explicit DNase sequence bias "
    "modeling enables high-resolution transcription factor footprint detection. Nucleic Acids Res "
    "42:11865.",
}


def methods_paragraph(study: StudyRun) -> str:
    libraries = ", ".join(
        f"{name} {version(name)}" for name in ("NumPy", "SciPy", "Numba", "Polars")
    )
    sentences = [
        f"Data were analysed with epibind {__version__} ({libraries}) on the genome "
        f"{study.plan.genome.path.name}, with seed {study.record.parameters.get('seed', 0)} and "
        "otherwise default parameters."
    ]
    for function, sentence in _SENTENCES.items():
        for step in study.finished(function)[:1]:
            sentences.append(
                sentence.format_map(defaultdict(str, study.summary_of(step).get("parameters", {})))
            )
    return " ".join(sentences)


def references(paragraph: str) -> list[str]:
    cited = set(re.findall(r"(\w+) et al\.", paragraph))
    return [reference for author, reference in _REFERENCES.items() if author in cited]


def write_methods(study: StudyRun, path: Path) -> None:
    paragraph = methods_paragraph(study)
    path.write_text("\n\n".join([paragraph, *references(paragraph)]) + "\n", "utf-8", "replace")
