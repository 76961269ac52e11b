seeds: 3
budget: {evaluations: 3000}
plugins: [/tmp/stored/own.py]
problems:
- multiply2
- {file: /tmp/stored/compare4.blif, name: compare4}
- {file: /tmp/stored/pendulum.csv, name: pendulum}
- cubic
algorithms:
- label: exact
  kind: drift
  temperature: 0.31423973945093137
  only: [multiply2]
- label: rough
  kind: drift
  max_error: 2
  only: [multiply2]
- label: ga
  kind: ga
  nodes: 20
  crossover: subgraph
  record: [depth]
  only: [multiply2]
- label: exact
  kind: drift
  temperature: 0.4892892202091562
  only: [compare4]
- label: laws
  kind: cgp-laws
  loss: relative
  only: [pendulum]
- label: ga
  kind: ga
  nodes: 20
  crossover: subgraph
  record: [depth]
  only: [pendulum]
- label: ga
  kind: ga
  nodes: 20
  crossover: subgraph
  record: [depth]
  only: [cubic]
name: study-tuned
