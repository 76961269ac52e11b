# yaml-language-server: $schema=schema.json
# Table 4 of Harrison, Alderliesten and Bosman (2022): each algorithm at the population that was best in its Figure 2.
# The settings and the budget are those of gomea-figure2.yaml.
# Cost: about 2 core-hours.
name: gomea-table4
seeds: 30
budget: {evaluations: 5000000}
problems: [boston, yacht, tower]
report: {published: published/gomea-table4.csv}
algorithms:
  - label: gp-gomea
    kind: gp-gomea
    height: 3
    functions: &functions [add, sub, mul, div, min, max, exp, pow, log, sin, cos]
    max_length: 16
    population: 256000
  - &grid {label: cgp-gomea, kind: cgp-gomea, rows: 8, columns: 3, functions: *functions, max_length: 16, population: 8000}
  - {<<: *grid, label: cgp-classic, kind: cgp-classic, population: 256000}
