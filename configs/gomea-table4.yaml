# yaml-language-server: $schema=schema.json
# Table 4 of Harrison, Alderliesten and Bosman (2022): each algorithm at the population that was best in its Figure 2,
# with the settings of gomea-figure2.yaml. Where the clock ended the authors' logged runs, the budget is their median
# number of generations. On Boston the populations of 256,000 had 10,000 s, not the text's 5,000.
# docs/reproduction.md has its results, and says how long it takes.
name: gomea-table4
seeds: 30
budget: {seconds: 5000}
problems: [boston, yacht, tower]
report: {published: published/gomea-table4.csv}
algorithms:
  - &tree
    label: gp-gomea
    kind: gp-gomea
    height: 3
    functions: &functions [add, sub, mul, div, min, max, exp, pow, log, sin, cos]
    max_length: 16
    population: 256000
    only: boston
    budget: {iterations: 17}
  - {<<: *tree, only: yacht, budget: {iterations: 8}}
  - {<<: *tree, only: tower, budget: {iterations: 1}}
  - &grid
    label: cgp-gomea
    kind: cgp-gomea
    rows: 8
    columns: 3
    functions: *functions
    max_length: 16
    population: 8000
    only: boston
  - {<<: *grid, only: yacht, budget: {iterations: 37}}
  - {<<: *grid, only: tower, budget: {iterations: 32}}
  - &classic
    <<: *grid
    label: cgp-classic
    kind: cgp-classic
    tournament: 5  # The text says 4.
    population: 256000
    budget: {iterations: 87}
  - {<<: *classic, only: yacht, budget: {iterations: 41}}
  - {<<: *classic, only: tower, budget: {iterations: 20}}
