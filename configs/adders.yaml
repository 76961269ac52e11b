# yaml-language-server: $schema=schema.json
# Error against gates for approximate adders of 2, 3 and 4 bits.
name: adders
seeds: 10
budget: {evaluations: 100000}
problems:
  - {problem: approximate_adder, bits: {grid: [2, 3, 4]}}
algorithms:
  - {kind: nsga2, objectives: [error, active_nodes], functions: [and, or, nand, nor, xor, xnor]}
  - {kind: cgp-gomea, objectives: [error, active_nodes], functions: [and, or, nand, nor, xor, xnor], population: 200}
  - {kind: map-elites, descriptors: {active_nodes: [0, 40, 20], depth: [0, 12, 12]}, functions: [and, or, nand, nor, xor, xnor]}
  - {kind: ga, selection: lexicase, functions: [and, or, nand, nor, xor, xnor]}
