# yaml-language-server: $schema=schema.json
# Table 1 and Figure 4 of Cui, Margraf and Hähner (2023), at the printed settings: 24 settings × 75 seeds.
# docs/reproduction.md has its results, and says how long it takes.
name: reorder-table1
seeds: 75
budget: {iterations: 1000000}  # Where the authors' program stops.
problems: [parity3, encode16, decode4, multiply3]
report: {published: published/reorder-table1.csv}
algorithms:
  - {label: e-reorder point, only: parity3, kind: es, nodes: 350, reorder: equidistant, mutation: point, rate: 0.081}
  - {label: standard single, only: parity3, kind: es, nodes: 600}
  - {label: reorder point, only: parity3, kind: es, nodes: 450, reorder: original, mutation: point, rate: 0.085}
  - {label: e-reorder single, only: parity3, kind: es, nodes: 50, reorder: equidistant}
  - {label: reorder single, only: parity3, kind: es, nodes: 200, reorder: original}
  - {label: standard point, only: parity3, kind: es, nodes: 750, mutation: point, rate: 0.009}
  - {label: e-reorder point, only: encode16, kind: es, nodes: 650, reorder: equidistant, mutation: point, rate: 0.014}
  - {label: e-reorder single, only: encode16, kind: es, nodes: 150, reorder: equidistant}
  - {label: standard single, only: encode16, kind: es, nodes: 200}
  - {label: reorder point, only: encode16, kind: es, nodes: 550, reorder: original, mutation: point, rate: 0.018}
  - {label: reorder single, only: encode16, kind: es, nodes: 600, reorder: original}
  - {label: standard point, only: encode16, kind: es, nodes: 700, mutation: point, rate: 0.009}
  - {label: e-reorder single, only: decode4, kind: es, nodes: 250, reorder: equidistant}
  - {label: e-reorder point, only: decode4, kind: es, nodes: 650, reorder: equidistant, mutation: point, rate: 0.008}
  - {label: reorder single, only: decode4, kind: es, nodes: 700, reorder: original}
  - {label: standard single, only: decode4, kind: es, nodes: 400}
  - {label: standard point, only: decode4, kind: es, nodes: 700, mutation: point, rate: 0.009}
  - {label: reorder point, only: decode4, kind: es, nodes: 800, reorder: original, mutation: point, rate: 0.003}
  - {label: e-reorder single, only: multiply3, kind: es, nodes: 700, reorder: equidistant}
  - {label: reorder single, only: multiply3, kind: es, nodes: 750, reorder: original}
  - {label: standard single, only: multiply3, kind: es, nodes: 700}
  - {label: reorder point, only: multiply3, kind: es, nodes: 1000, reorder: original, mutation: point, rate: 0.013}
  - {label: e-reorder point, only: multiply3, kind: es, nodes: 700, reorder: equidistant, mutation: point, rate: 0.012}
  - {label: standard point, only: multiply3, kind: es, nodes: 500, mutation: point, rate: 0.007}
