# yaml-language-server: $schema=schema.json
# The open question of Harrison, Alderliesten and Bosman (2022): what do length and re-use cost in accuracy?
# Both searches keep the front of all three. docs/objectives.md says what it found.
name: gomea-objectives
seeds: 10
budget: {evaluations: 300000}
problems: [boston, yacht, tower]
algorithms:
  - {kind: cgp-gomea, objectives: &all [loss, length, -reuse], rows: 8, columns: 8, population: 250}
  - {kind: nsga2, objectives: *all, nodes: 64}
