# yaml-language-server: $schema=schema.json
# Figure 2 of Harrison, Alderliesten and Bosman (2022): the population's size, 3 algorithms × 12 sizes × 30 seeds.
# The text gives the main experiment's settings. This file has the smaller ones of the authors' logged runs.
# Cost: about 2 core-hours.
name: gomea-figure2
seeds: 30
budget: {evaluations: 5000000}  # About what the authors' 5,000 s bought; see docs/reproduction.md.
problems: [boston]
algorithms:
  - label: gp-gomea
    kind: gp-gomea
    height: 3
    functions: &functions [add, sub, mul, div, min, max, exp, pow, log, sin, cos]
    max_length: 16
    population: &sizes {grid: [250, 500, 1000, 2000, 4000, 8000, 16000, 32000, 64000, 128000, 256000, 512000]}
  - &grid {label: cgp-gomea, kind: cgp-gomea, rows: 8, columns: 3, functions: *functions, max_length: 16, population: *sizes}
  - {<<: *grid, label: cgp-classic, kind: cgp-classic}
