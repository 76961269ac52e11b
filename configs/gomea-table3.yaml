# yaml-language-server: $schema=schema.json
# Table 3 of Harrison, Alderliesten and Bosman (2022): x0⁴ − x1⁴ + x2⁴/x3⁴ from four operators, 5 algorithms × 30 seeds.
# docs/reproduction.md has its results, and says how long it takes.
name: gomea-table3
seeds: 30
budget: {seconds: 5000}
problems: [quartic-reuse]
report: {published: published/gomea-table3.csv}  # The printed "expression length" is the count of re-uses.
algorithms:
  - &all {label: gp-gomea, kind: gp-gomea, functions: [add, sub, mul, div], linear_scaling: false}
  - {<<: *all, label: 16x4, kind: cgp-gomea, rows: 16, columns: 4}
  - {<<: *all, label: 8x8, kind: cgp-gomea}
  - {<<: *all, label: 16x4 lb1, kind: cgp-gomea, rows: 16, columns: 4, levels_back: 1}
  - {<<: *all, label: cgp-classic, kind: cgp-classic, rows: 16, columns: 4, tournament: 5}  # The text says 4.
