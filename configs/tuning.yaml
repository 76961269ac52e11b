# yaml-language-server: $schema=schema.json
# For `cgplab tune`: a grid, which is run in full, against ranges, which TPE searches.
name: tuning
seeds: 30  # For the winners; tuning has seeds of its own.
budget: {iterations: 100000}
problems: [parity3, parity4]
tuning: {trials: 30, seeds_per_trial: 10, grid_seeds: 30}
algorithms:
  - {label: single, kind: es, nodes: {grid: [50, 100, 200, 400]}}
  - label: point
    kind: es
    reorder: equidistant
    mutation: point
    nodes: {int: [50, 400], step: 50}
    rate: {float: [0.005, 0.2], log: true}
