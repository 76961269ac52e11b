# yaml-language-server: $schema=schema.json
name: quickstart
seeds: 20
budget: {iterations: 1000000}
problems: [parity3, encode16, quartic-reuse]
algorithms:
  - {label: standard, kind: es, nodes: 200, only: [parity3, encode16]}
  - {label: reorder, kind: es, nodes: 200, reorder: original, only: [parity3, encode16]}
  - {label: e-reorder, kind: es, nodes: 200, reorder: equidistant, only: [parity3, encode16]}
  - label: cgp-gomea
    kind: cgp-gomea
    population: 200
    functions: [add, sub, mul, div]
    budget: {evaluations: 100000}
    only: [quartic-reuse]
