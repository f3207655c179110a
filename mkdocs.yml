site_name: epibind
theme:
  name: readthedocs
  highlightjs: false
strict: true
validation:
  anchors: warn
exclude_docs: tools/
hooks: [docs/tools/reference.py]
markdown_extensions: [tables, pymdownx.highlight, pymdownx.superfences, toc]
nav:
  - Which command?: index.md
  - Tutorial: tutorial.md
  - A whole study: run.md
  - Where it binds:
      - Binding events: call-peaks.md
      - Motif matches: scan.md
      - Footprints: footprint.md
      - Cells without ChIP data: predict.md
  - What it recognises:
      - Motifs: discover.md
      - Known motifs, spacing and genes: known-motifs.md
      - A model of the whole sequence: learn.md
      - Differences between sets: contrast.md
      - Variants: variants.md
  - Methylation:
      - Does it matter?: methylation.md
      - Methylomes: methylome.md
      - Models and cell types compared: evaluate.md
      - The Methyl-score and cohorts: methyl-score.md
  - Look up:
      - Glossary: glossary.md
      - Reference: reference.md
      - Inputs: inputs.md
      - Sheets and outputs: sheets.md
      - Python: python.md
      - Clusters and containers: cluster.md
      - Coming from other tools: other-tools.md
      - Performance: performance.md
      - Architecture: architecture.md
