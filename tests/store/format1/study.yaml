seeds: 3
budget: {evaluations: 5000}
problems: [parity3, quartic-reuse]
tuning: {trials: 3, seeds_per_trial: 2, grid_seeds: 2, seed: 0}
algorithms:
  - {label: point, kind: es, mutation: point, rate: {float: [0.02, 0.2]}, only: parity3}
  - {label: single, kind: es, nodes: {grid: [20, 50]}, reorder: equidistant, only: parity3}
  - {label: gomea, kind: cgp-gomea, population: 20, constants: true, only: quartic-reuse}
