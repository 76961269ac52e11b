# yaml-language-server: $schema=schema.json
# Table 2 of Harrison, Alderliesten and Bosman (2022): 8 algorithms × 3 data sets × 2 × 30 seeds.
# Where the authors' logged runs differ from the paper's text, this file follows the runs.
# docs/reproduction.md has its results, and says how long it takes.
name: gomea-table2
seeds: 30
budget: {seconds: 5000}
problems: [boston, yacht, tower]
report: {split_by: [constants], published: published/gomea-table2.csv}
algorithms:
  - &all
    label: gp-gomea
    kind: gp-gomea
    functions: [add, sub, mul, div, min, max, exp, pow, log, sin, cos]  # The text also lists sqrt, asin and acos.
    constants: {grid: [false, true]}
    constant_range: first_input  # The text says the target's range.
  - &grid
    <<: *all
    label: 8x8
    kind: cgp-gomea
    constant_count: 31  # The text says 8.
  - {<<: *grid, label: 16x4, rows: 16, columns: 4}
  - {<<: *grid, label: 16x4 truncated, rows: 16, columns: 4, truncate: 61}
  - {<<: *grid, label: 16x4 lb1, rows: 16, columns: 4, levels_back: 1}
  - {<<: *grid, label: 1x10, rows: 1, columns: 10}
  - {<<: *grid, label: 1x64, rows: 1, columns: 64, max_length: 16}  # The text says 32.
  # The text does not give this grid. Its tournaments of 4 are of 5 in the authors' program.
  - {<<: *grid, label: cgp-classic, kind: cgp-classic, rows: 16, columns: 4, tournament: 5}
