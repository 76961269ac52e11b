# yaml-language-server: $schema=schema.json
# The protocol of reorder-protocol.yaml on Multiply, for `cgplab tune`.
# Cost: about 4 core-hours, scaled up from the part in docs/reproduction.md.
name: reorder-protocol-multiply
seeds: 75
budget: {iterations: 1000000}  # Where the authors' program stops.
problems: [multiply3]
tuning: {grid_seeds: 75, trials: 100, seeds_per_trial: 10, seed: 0}
report: {published: published/reorder-table1.csv}
algorithms:
  - &single {label: standard single, kind: es, nodes: {grid: {start: 50, stop: 2000, step: 50}}}
  - {<<: *single, label: reorder single, reorder: original}
  - {<<: *single, label: e-reorder single, reorder: equidistant}
  - &point
    label: standard point
    kind: es
    mutation: point
    nodes: {int: [50, 2000], step: 50}  # The paper gives neither range. These hold all its winners.
    rate: {float: [0.001, 0.1], log: true}
  - {<<: *point, label: reorder point, reorder: original}
  - {<<: *point, label: e-reorder point, reorder: equidistant}
