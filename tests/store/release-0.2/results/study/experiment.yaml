seeds: 3
budget: {evaluations: 3000}
plugins: [/tmp/stored/own.py]
problems:
- multiply2
- {file: /tmp/stored/compare4.blif, name: compare4}
- {file: /tmp/stored/pendulum.csv, name: pendulum}
- cubic
tuning: {trials: 3, seeds_per_trial: 2, grid_seeds: 2, seed: 0}
algorithms:
- label: exact
  kind: drift
  temperature:
    float: [0.1, 0.5]
  only: [multiply2, compare4]
- {label: rough, kind: drift, max_error: 2, only: multiply2}
- label: laws
  kind: cgp-laws
  loss:
    grid: [squared, relative]
  only: pendulum
- label: ga
  kind: ga
  nodes: 20
  crossover: subgraph
  record: [depth]
  only: [multiply2, pendulum, cubic]
name: study
