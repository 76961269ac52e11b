seeds: 3
budget: {evaluations: 5000}
problems: [parity3, quartic-reuse]
algorithms:
- label: point
  kind: es
  mutation: point
  rate: 0.1951801490941203
  only: [parity3]
- label: single
  kind: es
  reorder: equidistant
  nodes: 20
  only: [parity3]
- label: gomea
  kind: cgp-gomea
  population: 20
  constants: true
  only: [quartic-reuse]
name: study-tuned
