# yaml-language-server: $schema=schema.json
# The reorder operators that Cui, Margraf and Hähner (2023) leave for future work, and DAG, beside their three.
# All use Single, and the nodes that their Table 1 prints for E-Reorder.
# docs/reproduction.md has its results, and says how long it takes.
name: reorder-operators
seeds: 75
budget: {iterations: 1000000}
problems: [parity3, encode16, decode4, multiply3]
algorithms:
  - &all
    label: single
    kind: es
    reorder: {grid: [none, original, equidistant, uniform, end, skewed, dag]}
    nodes: 50
    only: parity3
  - {<<: *all, nodes: 150, only: encode16}
  - {<<: *all, nodes: 250, only: decode4}
  - {<<: *all, nodes: 700, only: multiply3}
