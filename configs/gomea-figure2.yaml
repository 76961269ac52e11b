# yaml-language-server: $schema=schema.json
# Figure 2 of Harrison, Alderliesten and Bosman (2022): the population's size, 3 algorithms × 11 sizes × 30 seeds.
# The text gives the main experiment's settings. This file has the smaller ones of the authors' logged runs.
# Each budget is the work that their program did in its 5,000 s; see docs/reproduction.md.
# docs/reproduction.md has its results, and says how long it takes.
name: gomea-figure2
seeds: 30
problems: [boston]
report: {published: published/gomea-figure2.csv}
algorithms:
  - label: gp-gomea
    kind: gp-gomea
    height: 3
    functions: &functions [add, sub, mul, div, min, max, exp, pow, log, sin, cos]
    max_length: 16
    population: &sizes {grid: [500, 1000, 2000, 4000, 8000, 16000, 32000, 64000, 128000, 256000, 512000]}
    budget: {evaluations: 22000000}  # 19 generations of 128,000.
  - &grid
    label: cgp-gomea
    kind: cgp-gomea
    rows: 8
    columns: 3
    functions: *functions
    max_length: 16
    population: *sizes
    budget: {evaluations: 13000000}  # 13 generations of 32,000.
  - <<: *grid
    label: cgp-classic
    kind: cgp-classic
    tournament: 5  # The text says 4.
    budget: {evaluations: 12000000}  # 188 generations of 64,000.
