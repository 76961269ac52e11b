# yaml-language-server: $schema=schema.json
# The protocol of Cui, Margraf and Hähner (2023), Section 5.1, for `cgplab tune`: under Single a grid of nodes ranked by
# Plackett–Luce, under point mutation TPE, and then the winners on 75 new seeds. Multiply has a file of its own.
# docs/reproduction.md has its results, and says how long it takes.
name: reorder-protocol
seeds: 75
budget: {iterations: 1000000}  # Where the authors' program stops.
problems: [parity3, encode16, decode4]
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
    budget: {iterations: 100000}  # Three times the slowest winner's mean, so that a hopeless trial costs a tenth.
  - {<<: *point, label: reorder point, reorder: original}
  - {<<: *point, label: e-reorder point, reorder: equidistant}
